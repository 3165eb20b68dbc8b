import os
import shutil
import unittest
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

from sandboxed import Sandboxed

SHARED_MEMORY = Path("/dev/shm")


class Traces(Sandboxed):
    def each_means(self):
        for means in ("overlay", "redirect"):
            self.environment["AUTOTUNE_SANDBOX"] = means
            yield means

    def test_no_shared_memory_stays_and_a_segment_that_was_there_is_seen(self):
        name = f"segment-{os.getpid()}"
        earlier = SharedMemory(f"{name}-earlier", create=True, size=4)
        self.addCleanup(earlier.unlink)
        earlier.buf[:4] = b"data"
        code = f"""import multiprocessing
from multiprocessing.shared_memory import SharedMemory
own = SharedMemory("{name}", create=True, size=1 << 20)
lock = multiprocessing.get_context("spawn").Lock()
assert SharedMemory("{name}").size == 1 << 20
earlier = SharedMemory("{name}-earlier")
assert bytes(earlier.buf) == b"data"
with open("../kept/names", "w") as file: file.write("sem." + lock._semlock.name[1:])"""
        for means in self.each_means():
            self.probe(code, flags=["--rounds", "2"])
            for left in (name, (self.kept / "names").read_text()):
                self.assertEqual(list(SHARED_MEMORY.rglob(left)), [], means)
            self.assertTrue((SHARED_MEMORY / earlier.name).exists())

    def test_a_stale_segment_can_be_replaced_and_the_real_one_stays(self):
        stale = SHARED_MEMORY / f"stale-{os.getpid()}"
        stale.write_text("old")
        self.addCleanup(stale.unlink)
        code = f"""os.unlink("{stale}")
with open("{stale}", "x") as file: file.write("new")"""
        for means in self.each_means():
            self.probe(code, flags=["--rounds", "2"])
            self.assertEqual(stale.read_text(), "old", means)

    def test_openmps_note_of_a_process_is_removed_though_there_is_no_sandbox(self):
        code = """note = f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}"
open(note, "w").close()
with open("../kept/note", "w") as file: file.write(note)"""
        self.probe(code, flags=["--allow-writes"])
        self.assertFalse(Path((self.kept / "note").read_text()).exists())

    def test_a_checkpoint_in_shared_memory_is_kept_too(self):
        out = SHARED_MEMORY / f"out-{os.getpid()}"
        out.mkdir()
        self.addCleanup(shutil.rmtree, out)
        (out / "best.pt").write_text("mine")
        code = "with open(os.environ['OUT'] + '/best.pt', 'a') as file: file.write('new')"
        for means in self.each_means():
            self.probe(code, flags=["--env", f"OUT={out}"])
            self.assertEqual((out / "best.pt").read_text(), "mine", means)

    def test_writes_beyond_the_memory_limit_end_the_probe_and_are_named(self):
        code = """import time
with open("large.pt", "wb") as file:
    for _ in range({}):
        file.write(bytes(1 << 20))
        time.sleep(0.002)"""
        flags = ["--host-memory-limit", "100MiB"]
        for means in self.each_means():
            probe, _ = self.probe(code.format(600), flags=flags, status=1)
            self.assertEqual(probe["status"], "failed", means)
            self.assertRegex(probe["message"], "wrote more than .* sandbox .*/project/large.pt")
            self.probe(code.format(30), flags=flags)

    def test_a_build_that_is_cut_short_leaves_no_lock_and_anothers_stays(self):
        cache = self.folder / "extensions"
        for name in ("own", "others"):
            (cache / name).mkdir(parents=True)
            (cache / name / "build.ninja").touch()
        (cache / "others/lock").touch()
        self.environment["TORCH_EXTENSIONS_DIR"] = str(cache)
        code = """os.open("../extensions/own/lock", os.O_CREAT | os.O_EXCL)
open("../extensions/own/main.o", "w")"""
        for means in self.each_means():
            self.probe(code)
            self.assertEqual(sorted(os.listdir(cache / "own")), ["build.ninja", "main.o"], means)
            self.assertTrue((cache / "others/lock").exists())

    def test_variables_that_name_no_plain_folder_make_none(self):
        self.environment |= {"HOME": str(self.kept), "TORCH_HOME": "~/torch", "NLTK_DATA": "a:b"}
        self.environment["TRITON_CACHE_DIR"] = str(self.kept / "12:30")
        self.probe("")
        self.assertEqual(sorted(os.listdir(self.folder)), ["kept", "project", "state", "train.py"])
        self.assertEqual([path.name for path in self.kept.glob("12*")], ["12:30"])


if __name__ == "__main__":
    unittest.main()
