import subprocess
import unittest

from cli import AUTOTUNE, Cli


class Completion(Cli):
    def offered(self, *words):
        script = """source <("$0" completion bash)
COMP_WORDS=("$0" "$@"); COMP_CWORD=$#
$(complete -p autotune | grep -o '_autotune') "$0"; echo "${COMPREPLY[*]}" """
        shell = self.spawn(["bash", "-c", script, AUTOTUNE, *words], stdout=subprocess.PIPE)
        return shell.communicate()[0].split()

    def test_bash_is_offered_commands_flags_and_values(self):
        self.script()
        self.assertEqual(self.offered("re"), ["report", "results"])
        self.assertEqual(self.offered("--min"), ["--min-efficiency"])
        self.assertEqual(self.offered("report", "t.yaml", "-"), ["--output"])
        self.assertEqual(self.offered("--model", ""), ["toy"])
        self.assertEqual(self.offered("measure", "--precision", "=", "f"), ["fp32", "fp16"])
        self.assertEqual(self.offered("export", "t.yaml", "--to", "s"), ["sbatch"])
        self.assertEqual(self.offered("check", "--launcher", ""), ["slurm", "mpi"])

    def test_files_and_the_users_own_command_are_left_to_the_shell(self):
        self.assertEqual(self.offered("check", ""), [])
        self.assertEqual(self.offered("--", "python", "--"), [])
        self.assert_refused("completion powershell", "the choices are bash, fish, zsh")


if __name__ == "__main__":
    unittest.main()
