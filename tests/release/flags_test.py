import unittest

from released import Example, recorded

FLAGS = recorded("flags.json")


class Flags(Example):
    def test_every_command_is_still_there(self):
        for command in FLAGS:
            with self.subTest(command):
                self.assertIn(f"autotune {command}", self.answer(f"{command} --help"))
        self.assertRegex(self.answer("--version"), r"^\d+\.\d+\.\d+")

    def test_every_command_still_takes_each_of_its_flags(self):
        for command, flags in FLAGS.items():
            for flag in flags:
                with self.subTest(f"{command} {flag}"):
                    # Nothing runs. The refusal names the first word that was not understood.
                    self.assert_refused(f"{command} {flag} --zzz", "--zzz")


if __name__ == "__main__":
    unittest.main()
