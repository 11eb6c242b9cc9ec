"""Do a voice's pauses and sentence endings follow its teacher's?

    python benchmarks/prosody.py [--voice FOLDER] [--picture OUT.png]
    python benchmarks/prosody.py --voice zh --speaker package/voices/zf_xiaoxiao.bin

Both read sentences with commas and questions: 30 in English, or 10 in Mandarin. Pauses are found
by our aligner, in both. Piper is random, so it reads everything twice, which shows how much the
text decides. Single words and 60-word sentences are then transcribed. `--picture` draws ten pairs
of spectrograms. Needs the `eval` extra, and for English `piper-tts`.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import ttsbook
from ttsbook.align.aligner import align_audio
from ttsbook.audio.mel import FAMILIES
from ttsbook.audio.pitch import track_pitch
from ttsbook.audio.samples import resample
from ttsbook.audio.stft import stft
from ttsbook.evaluation.report import judge

sys.path.insert(0, str(Path(__file__).parents[1] / "recipes"))
from teach_zh import SAMPLE_RATE, Teacher

RATE = 22050
SENTENCES = """When the rain stopped, we walked down to the harbor.
If you see my brother, will you give him this letter?
She bought apples, pears, plums and a melon.
Well, that was not what I expected.
Is the library open on Sunday?
After dinner, the children went straight to bed.
Where did you leave the keys, under the mat?
The train was late, so we missed the beginning.
Tell me, have you ever been to the mountains?
Although it was cold, nobody wanted to go home.
Would you like tea, coffee or water?
My neighbor, who is a doctor, came over at once.
No, I have never seen him before.
Why is the window open?
He knocked twice, waited, and knocked again.
Are you sure, or are you only guessing?
In the morning, the whole valley was white.
Can we stop here for a minute?
The soup is hot, but the bread is cold.
Excuse me, is this seat taken?
First, turn off the power at the wall.
How long have you lived in this town?
They painted the door, then the fence, then the gate.
Did anyone call while I was away?
Suddenly, the lights went out.
Before you leave, could you water the garden?
It was a long road, and we were tired.
What time is it, please?
Yes, the shop closes at nine.
Since you are here, shall we begin?""".splitlines()
WORDS = """Yes. No. Stop. Hello. Seven. Water. Thanks. Left. Window. Tomorrow. Orange. Help. Music.
Twelve. Ready. Kitchen. Open. Friday. Garden. Cancel.""".split()
LONG = [
    "When the old bridge was finally closed for repairs, the people who lived on the far side of "
    "the river had to choose between a long drive through the hills and a small wooden ferry that "
    "ran only when the weather was good, and most of them, to the surprise of the town council, "
    "decided that they preferred the ferry.",
    "The teacher told us that the best way to learn a language is to speak it badly every day "
    "with people who do not mind your mistakes and to read books that are a little too hard for "
    "you and to listen to the radio in the kitchen until the words begin to come apart and make "
    "sense by themselves.",
]
ZH_SENTENCES = """雨停了以后，我们一起走到了江边。
如果你见到我哥哥，能把这封信交给他吗？
她买了苹果，橘子，西瓜和三串葡萄。
图书馆星期天开门吗？
吃完晚饭，孩子们就去睡觉了。
火车晚点了，所以我们错过了开场。
你想喝茶，还是喝咖啡？
虽然天气很冷，可是谁也不想回家。
请问，这个座位有人吗？
你在这座城市住了多久？""".splitlines()
ZH_WORDS = """停止 音乐 厨房 明天 取消 水 左边 十二 花园 窗户 好 帮助 打开 关闭 确定
返回 天气 电话 下午 右边 睡觉 学校 苹果 火车 医生 开始 结束 红色 今年 城市
老师 米饭 眼睛 休息 机场 报纸 星期五 图书馆 自行车 办公室 猫 山 书 热 三
快 走 茶""".split()
ZH_DEV_WORDS = """时候 期待 享受 平台 确保 现场 智能 技术 环境 数量 规划 存在 研究 医院 成为
还有 全面 设立 市民 经营 计算 发展 接受 公司 使用 支付 游客 能力 资产 数据
来自 推动 能 花 去 看 时 收 死 图""".split()
ZH_LONG = [
    "那座老桥终于关闭维修的时候，住在河对岸的人只能在两条路里选一条，要么开车从山里绕很远的路，"
    "要么坐一条只有天气好的时候才开的小木船，而让镇上的干部没有想到的是，大多数人都说自己更喜欢坐船。",
    "老师告诉我们学习一门语言最好的办法就是每天和不在乎你说错的人聊天并且读一些对你来说稍微有点难的"
    "书然后在厨房里一直听广播直到那些词语慢慢分开而你不用查字典也能明白它们的意思为止。",
]
TEXTS = {"en": (SENTENCES, WORDS, LONG), "zh": (ZH_SENTENCES, ZH_WORDS, ZH_LONG)}


def comma_pauses(audio: np.ndarray, text: str, language: str) -> list[float]:
    """Seconds from the end of the word before each comma to the start of the next."""
    alignment = align_audio(audio, RATE, text, language)
    edges = alignment.ends[np.cumsum([0, *(len(word.phones) for word in alignment.words)])]
    gaps = zip(alignment.words, np.diff(edges), strict=True)
    return [float(gap) for word, gap in gaps if word.phones == (",",)]


def final_movement(audio: np.ndarray) -> float:
    """Semitones from the sentence's median pitch to that of its last 0.15 voiced seconds."""
    f0_hz = track_pitch(audio, FAMILIES["B"])
    voiced = f0_hz[f0_hz > 0]
    return float(12 * np.log2(np.median(voiced[-13:]) / np.median(voiced)))


def draw(takes: dict[str, list[np.ndarray]], path: Path) -> None:
    """Ten rows of spectrograms, from 0 to 11 kHz, with a column for each speaker."""
    figure = Figure(figsize=(18, 22), layout="constrained")
    for column, name in zip(figure.subplots(10, 2).T, takes, strict=True):
        column[0].set_title(name)
        for axis, audio in zip(column, takes[name], strict=False):
            level = 20 * np.log10(np.abs(stft(audio / np.abs(audio).max(), 512, 64)) + 1e-5)
            axis.imshow(level.T, origin="lower", aspect="auto", cmap="magma", vmin=-55, vmax=35)
    figure.savefig(path, dpi=90)


def compare(takes: dict[str, list[np.ndarray]], texts: list[str], language: str) -> None:
    """Print each reading's pauses and endings, and their correlation with the first reading's."""
    asks = np.array([text.endswith(("?", "？")) for text in texts])
    first = None
    for name, audios in takes.items():
        pairs = zip(audios, texts, strict=True)
        pauses = np.concatenate([comma_pauses(audio, text, language) for audio, text in pairs])
        endings = np.array(list(map(final_movement, audios)))
        first = first or (pauses, endings)
        print(
            f"{name:13} comma {pauses.mean():.2f} s (r {np.corrcoef(pauses, first[0])[0, 1]:.2f}); "
            f"statements end {endings[~asks].mean():+.1f}, questions {endings[asks].mean():+.1f} "
            f"semitones (r {np.corrcoef(endings, first[1])[0, 1]:.2f})",
            flush=True,
        )


def load_teacher(speaker_file: Path | None) -> Callable[[str], np.ndarray]:
    """Piper, or Kokoro if it is given a speaker: a function from text to samples at `RATE`."""
    if speaker_file:
        kokoro = Teacher(speaker_file)
        return lambda text: resample(kokoro.speak(text), SAMPLE_RATE, RATE)
    import onnxruntime
    from teach_en import load_piper

    onnxruntime.set_seed(0)
    piper = load_piper()
    return lambda text: np.concatenate([part.audio_float_array for part in piper.synthesize(text)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voice", default="en")
    parser.add_argument("--speaker", type=Path, help="for Mandarin: Kokoro's zf_xiaoxiao.bin")
    parser.add_argument("--picture", type=Path)
    parser.add_argument("--dev-words", action="store_true", help="for Mandarin: other lone words")
    options = parser.parse_args()
    voice = ttsbook.load_voice(options.voice)
    if (voice.language == "zh") != bool(options.speaker):
        parser.error("a Mandarin voice needs --speaker, and an English one does not take it")
    sentences, words, long = TEXTS[voice.language]
    if voice.language == "zh":
        words = [word + "。" for word in (ZH_DEV_WORDS if options.dev_words else words)]
    teacher = load_teacher(options.speaker)

    speakers = {"teacher": teacher, "teacher again": teacher}
    if options.speaker:
        del speakers["teacher again"]  # Kokoro's timing and pitch are not random
    speakers["ttsbook"] = lambda text: voice.speak(text).audio
    takes = {name: [say(text) for text in sentences] for name, say in speakers.items()}
    compare(takes, sentences, voice.language)
    if options.picture:
        draw({name: takes[name] for name in ("teacher", "ttsbook")}, options.picture)
    for kind, texts in [("single words", words), ("60-word sentences", long)]:
        for name in ("teacher", "ttsbook"):
            report = judge([(text, speakers[name](text)) for text in texts], RATE, voice.language)
            missed = "; ".join(verdict.heard for verdict in report.verdicts if verdict.errors)
            print(f"{name:13} {kind}: error {report.error_rate[0]:.0%}. Misheard as: {missed}")


if __name__ == "__main__":
    main()
