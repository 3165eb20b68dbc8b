import sys
import unittest

from cli import SCRIPTED_COMMAND, Cli

SECRETS = {
    "HF_TOKEN": "hf_0123456789",
    "PGPASSWORD": "it's a secret",
    "DATABASE_URL": "postgres://me:swordfish1@db/x",
    "MYSQL_PWD": 'back\\slash "quoted" é-tail',
    "SIGNING_KEY": "first line of it\nsecond line of it",
}
PARTS = ("hf_0123456789", "s a secret", "swordfish1", "line of it", "given-by-flag", "-tail")

TRAIN = f"""import json, os, runpy, shlex, sys, urllib.parse
if sys.argv[2] == "16":
    print("x" * 490 + os.environ["HF_TOKEN"], os.environ["DATABASE_URL"][14:24], sys.argv)
    for text in os.environ["MYSQL_PWD"], os.environ["PGPASSWORD"]:
        print([text], [text + '"'], text.encode(), json.dumps(text), shlex.quote(text))
        print(urllib.parse.quote(text), [json.dumps(text)], [shlex.quote(text)])
    sys.exit("\\n".join(os.environ[name] for name in {[*SECRETS, "API_KEY"]}))
runpy.run_path({str(SCRIPTED_COMMAND)!r})
"""


class Secrets(Cli):
    def setUp(self):
        super().setUp()
        self.environment |= SECRETS
        (self.folder / "train.py").write_text(TRAIN)
        flags = "--batch-size 8,16 --threads 1 --allocator default --env API_KEY=given-by-flag"
        outputs = "--json -o t.yaml --csv t.csv --report t.html --trace t.json"
        more = ["--env", "COPY=a hf_0123456789", "--probe-args", "--key hf_0123456789"]
        command = [sys.executable, "train.py", "--bs", "{batch_size=8}", "--token=hf_0123456789"]
        tune = self.start(
            [*flags.split(), *outputs.split(), *more, "--", *command, "it's a secret"]
        )
        self.printed = "".join(tune.communicate())
        self.assertEqual(tune.returncode, 0, self.printed)

    def test_none_reaches_any_file_though_the_command_holds_and_prints_them(self):
        self.finish(self.start("export t.yaml --to torchrun -o launch.sh"))
        written = {p.name: p.read_text() for p in self.folder.rglob("*") if p.is_file()}
        self.assertEqual(sum(name.endswith((".log", ".jsonl")) for name in written), 2)
        self.assertIn("${HF_TOKEN}", written["t.html"])
        for name, text in {**written, "printed": self.printed}.items():
            for part in (*PARTS, "hf_0123"):
                self.assertNotIn(part, text, name)

    def test_run_takes_them_from_the_environment_again(self):
        self.environment |= {"HF_TOKEN": "hf_renewed_token", "RECORD": str(self.folder / "record")}
        started = self.start("run t.yaml -- --do exit")
        self.assertNotIn("s a secret", started.communicate()[1])
        (run,) = self.started()
        self.assertEqual(run["argv"][2:4], ["--token=hf_renewed_token", "it's a secret"])
        self.assertEqual(run["COPY"], "a hf_renewed_token")
        self.environment["HF_TOKEN"] = ""
        self.assert_refused("run t.yaml", "holds the secret HF_TOKEN")
        self.assert_refused("check t.yaml", "holds the secret HF_TOKEN")


if __name__ == "__main__":
    unittest.main()
