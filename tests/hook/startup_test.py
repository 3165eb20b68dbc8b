"""The hook enters every Python process of a probe, and must go unnoticed until one trains."""

import unittest

from hooked import HOOK, HookTest


class Sitecustomize(HookTest):
    def test_the_users_own_runs_once_and_keeps_its_name(self):
        self.write("site/sitecustomize.py", "print('started')\nOWNER = 'user'")
        run = self.run_script(
            "import sitecustomize; print(sitecustomize.OWNER)",
            python_path=[HOOK, self.folder / "site"],
        )
        self.assertEqual((run.stdout, run.stderr), ("started\nuser\n", ""))

    def test_one_that_raises_does_not_keep_the_hook_from_working(self):
        self.write("site/sitecustomize.py", "raise ValueError('a broken site')")
        run = self.run_script(
            "import torch; torch.ones(1, requires_grad=True).backward()",
            python_path=[HOOK, self.folder / "site"],
        )
        self.assertIn("a broken site", run.stderr)
        (events,) = run.connections
        self.assertIn("step", [event["event"] for event in events])

    def test_the_script_has_its_usual_path_and_no_torch(self):
        script = "import sys; print(sys.path, 'torch' in sys.modules)"
        plain = self.run_script(script, python_path=[])
        self.assertTrue(plain.stdout.endswith("False\n"), plain)
        self.assertEqual(self.run_script(script), plain)


class Bytecode(HookTest):
    def compiled(self):
        """Returns the modules that a run had to compile."""
        script = """
            import sys
            sys.addaudithook(lambda event, args: event == "compile" and print(args[1]))
            import library, own
            print(library.VALUE)
        """
        python_path = [HOOK, self.folder / "site-packages"]
        run = self.run_script(
            script, python_path=python_path, AUTOTUNE_BYTECODE=f"{self.folder}/kept"
        )
        return [line.rpartition("/")[2] for line in run.stdout.splitlines()]

    def test_a_library_is_compiled_once_and_again_when_it_changes(self):
        self.write("site-packages/library.py", "VALUE = 1")
        self.write("own.py", "")
        self.assertEqual(self.compiled(), ["library.py", "own.py", "1"])
        self.assertEqual(self.compiled(), ["own.py", "1"])
        self.write("site-packages/library.py", "VALUE = 22")
        self.assertEqual(self.compiled(), ["library.py", "own.py", "22"])
        written = [path.relative_to(self.folder).parts[0] for path in self.folder.rglob("*.pyc")]
        self.assertEqual(set(written), {"kept"})


class AfterImport(HookTest):
    def printed(self, script):
        self.write("library.py", "print('loaded')")
        prelude = "import importlib.util\nfrom autotune_hook.imports import after_import\n"
        watch = "after_import('library', lambda: print('called'))"
        run = self.run_script(prelude + script.replace("WATCH", watch))
        self.assertEqual(run.status, 0, run.stderr)
        return run.stdout.split()

    def test_the_callback_runs_once_after_the_module_has_loaded(self):
        script = "WATCH; import csv; print('before'); import library; importlib.reload(library)"
        self.assertEqual(self.printed(script), ["before", "loaded", "called", "loaded"])

    def test_the_callback_runs_at_once_for_a_module_that_is_loaded(self):
        self.assertEqual(self.printed("import library; WATCH"), ["loaded", "called"])

    def test_looking_a_module_up_neither_runs_the_callback_nor_ends_the_watch(self):
        script = "WATCH; importlib.util.find_spec('library'); print('found'); import library"
        self.assertEqual(self.printed(script), ["found", "loaded", "called"])

    def test_a_missing_module_raises_the_usual_error(self):
        run = self.run_script("""
            from autotune_hook.imports import after_import

            after_import("absent", print)
            import absent
        """)
        self.assertEqual(run.stdout, "")
        self.assertTrue(run.stderr.endswith("ModuleNotFoundError: No module named 'absent'\n"))


class Connecting(HookTest):
    def test_a_process_that_never_trains_never_connects_even_when_it_fails(self):
        run = self.run_script("""
            import sys, torch

            model = torch.nn.Linear(4, 1)
            for batch in torch.utils.data.DataLoader(torch.ones(8, 4), batch_size=2):
                model(batch)
            torch.save(model.state_dict(), "model.pt")
            sys.exit(3)
        """)
        self.assertEqual((run.status, run.connections), (3, []), run.stderr)

    def test_the_workers_of_a_training_process_neither_connect_nor_send(self):
        for method in ("fork", "forkserver"):  # The second is the default from Python 3.14.
            run = self.run_script(f"""
                import torch

                if __name__ == "__main__":
                    torch.multiprocessing.set_start_method("{method}")
                    model = torch.nn.Linear(4, 1)
                    loader = torch.utils.data.DataLoader(torch.ones(4, 4), 2, num_workers=1)
                    for _ in range(2):  # The second epoch's worker starts with the socket open.
                        for batch in loader:
                            model(batch).sum().backward()
            """)
            (events,) = run.connections
            names = [event["event"] for event in events if event["event"] != "facts"]
            self.assertEqual(names, ["ready", "step", "step", "step", "step", "end"], method)


if __name__ == "__main__":
    unittest.main()
