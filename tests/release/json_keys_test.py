import unittest

from released import Example, recorded, typed_keys


class JsonKeys(Example):
    def assert_kept(self, group):
        self.install("model")
        for line, objects in recorded("keys.json")[group].items():
            with self.subTest(line):
                promised = {(path, key) for path, keys in objects.items() for key in keys.split()}
                self.assertEqual(sorted(promised - typed_keys(self.document(line))), [])

    def test_tunes_print_every_key_that_they_did(self):
        self.assert_kept("tune")

    def test_dry_runs_print_every_key_that_they_did(self):
        self.assert_kept("dry runs")

    def test_measure_prints_every_key_that_it_did(self):
        self.assert_kept("measure")

    def test_check_prints_every_key_that_it_did(self):
        self.assert_kept("check")

    def test_predict_export_and_the_listings_print_every_key_that_they_did(self):
        self.assert_kept("readers")


if __name__ == "__main__":
    unittest.main()
