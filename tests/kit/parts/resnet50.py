"""A tune of resnet50, beside Python and the largest batch that fits."""

from built_in import examine_model
from part import Part


def run(part: Part) -> None:
    examine_model(part, "resnet50", on_cpu={"image_size": 64, "memory_limit": "1GiB"})
