import re
import unittest

from cli import ROOT
from hosts import isolate
from manual import SET_UP, Manual, commands_in, commands_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Documented(Manual):
    def helps(self):
        names = self.type("autotune complete ''").split()
        return [self.type(f"autotune {name} --help") for name in names]

    def test_the_commands_of_every_page_run(self):
        self.make_inputs()
        lines = [line for page in PAGES for line in commands_of(page)]
        self.assertGreater(len(lines), 40)
        for line in lines:
            # cluster/slurm_test.py runs those that need Slurm.
            if not SET_UP.match(line) and not line.startswith("salloc"):
                with self.subTest(line):
                    self.type(line)

    def test_each_command_has_examples_that_run(self):
        self.make_inputs()
        for text in self.helps():
            examples = commands_in(text.partition("Examples:")[2])
            self.assertNotEqual(examples, [], text)
            for line in examples:
                with self.subTest(line):
                    self.type(line)

    def test_links_and_paths_lead_somewhere_and_every_flag_is_documented(self):
        for page in PAGES:
            text = page.read_text()
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), (page.name, path))
                self.assertTrue(not anchor or anchor in anchors_of(target), (page.name, anchor))
            folders = "cmake|configs|models|probes|scripts|search|tests|tuner"
            for path in re.findall(rf"(?<![\w/])(?:{folders})/[\w./-]*\w", text):
                self.assertTrue((ROOT / path).exists(), (page.name, path))
        manual = "".join(page.read_text() for page in PAGES).replace("_", "-")
        for flag in set(re.findall(r"^ +(?:-\w, *)?--([\w-]+)", "".join(self.helps()), re.M)):
            if flag not in ("help", "output"):
                self.assertRegex(manual, rf"(--|`){flag}\b", flag)

    def test_every_kind_of_finding_is_documented(self):
        rules = "".join(path.read_text() for path in ROOT.glob("tuner/findings/*.cc"))
        kinds = set(re.findall(r'push_back\(\s*\{"(\w+)"', rules))
        self.assertGreater(len(kinds), 25)
        page = (ROOT / "docs/findings.md").read_text()
        self.assertEqual([kind for kind in kinds if f"`{kind}`" not in page], [])


if __name__ == "__main__":
    isolate()
    unittest.main()
