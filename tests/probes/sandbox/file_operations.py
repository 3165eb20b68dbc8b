"""Does seeded random things to the files below a folder, and notes all that it sees."""

import errno
import os
import random
import shutil
import stat

NAMES = ("a", "b", "c")


def plant(top, seed):
    """Makes a tree of folders, files and links."""
    choose = random.Random(seed)
    os.mkdir(top)
    folders = [top]
    for folder in folders:
        for name in NAMES:
            path, kind = os.path.join(folder, name), choose.random()
            if kind < 0.45 and len(folders) < 7:
                os.mkdir(path)
                folders.append(path)
            elif kind < 0.8:
                with open(path, "w") as file:
                    file.write(f"{kind}")
            elif kind < 0.9:
                os.symlink(os.path.relpath(choose.choice(folders), folder) + "/b", path)


def contents(path):
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        return os.readlink(path)
    if stat.S_ISDIR(mode):
        with os.scandir(path) as entries:
            kinds = {
                entry.name: (entry.is_file(follow_symlinks=False), entry.is_symlink())
                for entry in entries
            }
        return {name: (kinds[name], contents(f"{path}/{name}")) for name in sorted(kinds)}
    with open(path) as file:
        return (stat.S_IMODE(mode), file.read())


def write(path, mode, text):
    with open(path, mode) as file:
        file.write(text)


def within(path, work):
    before = os.getcwd()
    os.chdir(path)
    try:
        return os.path.relpath(os.getcwd(), before), work()
    finally:
        os.chdir(before)


def set_mode_by_descriptor(path):
    with open(path) as file:
        os.fchmod(file.fileno(), os.fstat(file.fileno()).st_mode)


def operate(top, seed, count=60):
    choose = random.Random(seed)
    os.chdir(top)

    def some_path():
        path = "/".join(choose.choices(NAMES, k=choose.choice((1, 1, 2, 2, 3))))
        return choose.choice(("", "", f"{top}/", f"../{os.path.basename(top)}/")) + path

    def read(path):
        with open(path) as file:
            return file.read()

    operations = {
        "overwrite": lambda a, b: write(a, "w", "new"),
        "append": lambda a, b: write(a, "a", "+"),
        "update": lambda a, b: write(a, "r+", "u"),
        "create": lambda a, b: write(a, "x", "made"),
        "truncate": lambda a, b: os.truncate(a, 2),
        "mkdir": lambda a, b: os.mkdir(a),
        "rmdir": lambda a, b: os.rmdir(a),
        "unlink": lambda a, b: os.unlink(a),
        "rmtree": lambda a, b: shutil.rmtree(a),
        "rename": lambda a, b: os.rename(a, b),
        "replace": lambda a, b: (write(a + ".tmp", "w", "whole"), os.replace(a + ".tmp", a)),
        "link": lambda a, b: os.link(a, b, follow_symlinks=False),
        "symlink": lambda a, b: os.symlink(os.path.basename(a), b),
        "chmod": lambda a, b: os.chmod(a, 0o750),
        "fchmod": lambda a, b: set_mode_by_descriptor(a),
        "utime": lambda a, b: (os.utime(a, (5, 5)), os.stat(a).st_mtime),
        "copy": lambda a, b: shutil.copyfile(a, b) and None,
        "read": lambda a, b: read(a),
        "list": lambda a, b: sorted(os.listdir(a)),
        "exists": lambda a, b: (os.path.exists(a), os.path.lexists(a), os.path.isdir(a)),
        "chdir": lambda a, b: within(a, lambda: write("b", "a", "within")),
    }
    seen = []
    for _ in range(count):
        name, first, second = choose.choice(sorted(operations)), some_path(), some_path()
        try:
            outcome = operations[name](first, second)
        except OSError as error:
            # Where a call is wrong in two ways, it does not matter which is named.
            is_plain = name not in ("rename", "link")
            outcome = errno.errorcode.get(error.errno) if is_plain else "refused"
        seen.append(f"{name} {first} {second}: {outcome}".replace(top, "TOP"))
    return [*seen, repr(contents(top))]
