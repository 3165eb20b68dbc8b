"""Lists a script's flags and their values, as its parser of arguments knows them."""

from __future__ import annotations

import functools
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ..faults import optional
from ..imports import after_import

# The list lives in the environment, since ranks that multiprocessing spawns parse nothing.
_VARIABLE = "AUTOTUNE_FLAGS_FOUND"
_LONGEST_VALUE = 20


def found() -> list[Any]:
    flags = json.loads(os.environ.get(_VARIABLE, "{}")).values()
    return [flag for flag in flags if flag.pop("only_in", sys.argv[0]) == sys.argv[0]]


def _flag(name: str, spellings: Any, form: str, value: Any, choices: Any = None) -> dict[str, Any]:
    is_plain = isinstance(value, (int, str)) and len(str(value)) <= _LONGEST_VALUE
    flag = {"name": name, "spellings": list(spellings), "form": form}
    return {
        **flag,
        "value": str(value) if is_plain else "",
        "choices": list(map(str, choices or ())),
    }


def _toggle(name: str, spellings: Any, sets: Any, value: Any) -> dict[str, Any]:
    return _flag(name, spellings, "enables" if sets else "disables", value)


def _of_argparse(result: Any, parser: Any, *_: Any) -> Iterator[Any]:
    if type(parser).__module__.partition(".")[0] in ("jsonargparse", "lightning"):
        return
    # A launcher hands the rest of the command to another program, whose flags are not its own.
    hands_on = any(action.nargs == sys.modules["argparse"].REMAINDER for action in parser._actions)
    for flag in _of_actions(parser._actions, vars(result[0])):
        yield {**flag, "only_in": sys.argv[0]} if hands_on else flag


def _of_actions(actions: Any, values: Mapping[str, Any]) -> Iterator[Any]:
    for action in actions:
        name, spellings, value = action.dest, action.option_strings, values.get(action.dest)
        if type(action).__name__ == "BooleanOptionalAction":
            for spelling in spellings:
                yield _toggle(name, [spelling], not spelling.startswith("--no-"), value)
        elif action.nargs == 0 and isinstance(action.const, bool):
            yield _toggle(name, spellings, action.const, value)
        elif action.nargs == "?" and isinstance(action.const, str) and value is None:
            yield _toggle(name, spellings, True, False)  # As in --compile [BACKEND].
        elif action.nargs in (None, "?"):
            choices = action.choices if isinstance(action.choices, (list, tuple)) else None
            yield _flag(name, spellings, "separate", value, choices)


def _of_click(_result: Any, command: Any, context: Any, *_: Any) -> Iterator[Any]:
    for option in command.params:
        value = context.params.get(option.name)
        if getattr(option, "is_bool_flag", False):
            yield _toggle(
                option.name, option.opts, option.flag_value or option.secondary_opts, value
            )
            yield _toggle(option.name, option.secondary_opts, False, value)
        elif option.param_type_name == "option":
            choices = getattr(option.type, "choices", None)
            yield _flag(option.name, option.opts, "separate", value, choices)


def _of_absl(_result: Any, flags: Any, *_: Any) -> Iterator[Any]:
    for name in flags:
        flag = flags[name]
        choices = getattr(flag.parser, "enum_values", None)
        yield _flag(name, [f"--{name}"], "joined", flag.value, choices)


def _leaves(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _of_hydra(config: Any, *_: Any) -> Iterator[Any]:
    tree = sys.modules["omegaconf"].OmegaConf.to_container(config, resolve=False)
    tree.pop("hydra", None)
    for path, value in _leaves(tree):
        yield _flag(path, [path], "joined", value)


def _of_jsonargparse(result: Any, *_: Any) -> Iterator[Any]:
    tree = result.as_dict()
    for path, value in _leaves(tree.get(tree.get("subcommand"), tree)):
        yield _flag(path, [f"--{path}"], "joined", value)


def _note(flags: Iterator[Any]) -> None:
    known = json.loads(os.environ.get(_VARIABLE, "{}"))
    for flag in flags:
        if flag["spellings"] and re.search(os.environ["AUTOTUNE_FLAGS"], flag["name"], re.I):
            known[flag["spellings"][0]] = flag
    os.environ[_VARIABLE] = json.dumps(known)


def _watch(module: str, kind: str, method: str, read: Callable[..., Iterator[Any]]) -> None:
    with optional:
        owner = getattr(sys.modules[module], kind)
        original = getattr(owner, method)

        @functools.wraps(original)
        def parse(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            with optional:
                _note(read(result, *args))
            return result

        setattr(owner, method, parse)


def attach() -> None:
    for parser in (
        ("argparse", "ArgumentParser", "parse_known_args", _of_argparse),
        ("click.core", "Command", "parse_args", _of_click),
        ("absl.flags", "FlagValues", "__call__", _of_absl),
        ("hydra._internal.hydra", "Hydra", "compose_config", _of_hydra),
        ("jsonargparse", "ArgumentParser", "parse_args", _of_jsonargparse),
    ):
        after_import(parser[0], functools.partial(_watch, *parser))
