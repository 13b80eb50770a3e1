from .bed.processes import clean_environment
from .binaries import Run


class ModuleRunner:
    """The base of one test's part of a server.

    A subclass gives `folder`, the `connection` variables, its `secrets`, and the log of `requests`.
    """

    def start(self, module, check=False, environment=None, **args):
        args |= {"_ansible_check_mode": check, "_ansible_diff": True}
        connection = self.connection if environment is None else environment
        return Run(module, args, clean_environment(self.folder) | connection, self.folder)

    def run(self, module, **args):
        return self.start(module, **args).succeeds()

    def refuses(self, module, *saying, **args):
        """Asserts that the module refuses, in check mode too, and sends no write."""
        with self.requests() as so_far:
            predicted = self.start(module, check=True, **args).fails(*saying)
            assert self.start(module, **args).fails(*saying) == predicted
            assert [request for request in so_far() if request.is_write] == []
