"""A tune and a check of a script that trains one of timm's models."""

from part import Part
from user_script import examine_script


def run(part: Part) -> None:
    if part.gpus:
        arguments = (
            "--model resnet50 --image-size 224 --batch-size {batch_size=64} "
            "--workers {workers=4} --precision {precision=fp32} --layout {layout=contiguous}"
        )
        sizes = [64, 128, 256, 512, 8192]
    else:
        arguments = "--model resnet10t --image-size 64 --batch-size {batch_size=4}"
        sizes = [4, 16, 8192]
    examine_script(part, "train_timm.py", arguments, sizes)
