"""A tune of bert_base, beside Python and the largest batch that fits."""

from built_in import examine_model
from part import Part


def run(part: Part) -> None:
    examine_model(
        part, "bert_base", on_cpu={"seq_len": 32, "classes": 1000, "memory_limit": "2400MiB"}
    )
