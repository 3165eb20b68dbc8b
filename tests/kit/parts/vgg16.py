"""A tune of vgg16, beside Python and the largest batch that fits."""

from built_in import examine_model
from part import Part


def run(part: Part) -> None:
    examine_model(part, "vgg16", on_cpu={"image_size": 32, "memory_limit": "2600MiB"})
