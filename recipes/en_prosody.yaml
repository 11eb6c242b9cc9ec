# The English voice's second stage, for tune_prosody.py. recipes/README.md has the commands.
acoustic: {prosody_dilations: [1, 2, 4, 8, 16, 32, 1], dropout: 0.1, widening: 0.4}
acoustic_training: {steps: 5000, check_seconds: 180}
card:
  data: >-
    Synthetic speech: Piper's en_US-ljspeech-medium (Rhasspy) reading LJ Speech transcripts, without
    chapters LJ001 and LJ050, and sentences made up from their words; for the prosody, also short
    sentences from a model-written grammar, and Piper's comma pauses in 26,000 more. Piper's voice
    was trained on LJ Speech, read by Linda Johnson and compiled by Keith Ito, which is in the
    public domain.
  recipe: >-
    recipes/teach_en.py, then ttsbook train with recipes/en.yaml; recipes/teach_en.py --first 1200
    --everyday 10000 and recipes/teach_pauses.py, then recipes/tune_prosody.py with
    recipes/en_prosody.yaml
