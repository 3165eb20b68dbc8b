"""A tune and a check of a script that trains Transformers' GPT-2."""

from part import Part
from user_script import examine_script


def run(part: Part) -> None:
    if part.gpus:
        arguments = "--seq-len 512 --batch-size {batch_size=4} --precision {precision=fp32}"
        sizes = [4, 8, 16, 32, 64, 2048]
    else:
        arguments = (
            "--layers 2 --width 128 --vocabulary 2000 --seq-len 64 --batch-size {batch_size=4}"
        )
        sizes = [4, 16, 8192]
    examine_script(part, "train_transformers.py", arguments, sizes)
