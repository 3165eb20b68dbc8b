from cli import ROOT, Cli
from hosts import Hosts, eventually

DDP = ROOT / "tests/cluster/ddp.py"


class OnHosts(Cli):
    """autotune runs on ant. Its temporary folder is not bee's."""

    def setUp(self):
        super().setUp()
        self.hosts = Hosts()
        self.addCleanup(self.hosts.close)

    def spawn(self, command, **options):
        return self.hosts.start("ant", command, env=self.environment, **options)

    def await_ranks(self, count):
        self.assertTrue(eventually(lambda: len(self.started()) >= count))

    def assert_nothing_runs(self):
        def running():
            having = ("\0agent", "scripted_", "autotune-probe", "ddp.py")
            return [self.hosts.processes(name, h) for name in self.hosts.names for h in having]

        self.assertTrue(eventually(lambda: not any(running())), running())
