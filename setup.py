"""Hands the metadata in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

parser = ConfigParser()
parser.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = parser["DEFAULT"]


def needs(*groups: str) -> list[str]:
    return [name for group in groups for name in settings[f"{group}_requirements"].split()]


setup(
    version=settings["version"],
    description=settings["description"],
    author=settings["author"],
    license_expression=settings["license"],
    python_requires=f">={settings['min_python']}",
    install_requires=settings["requirements"].split(),
    extras_require={
        "book": needs("book", "cpu"),
        "gpu": needs("book", "cuda"),
        "eval": needs("eval"),
        "openvino": needs("openvino"),
        "dev": needs("book", "cpu", "openvino", "test"),
    },
    entry_points={"console_scripts": settings["console_scripts"].split()},
)
