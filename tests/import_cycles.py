"""An import-linter contract: no file imports itself through others.

The built-in `acyclic_siblings` misses a cycle between a package's `__init__` and its own modules.
"""

from graphlib import CycleError, TopologicalSorter

import grimp
from importlinter import Contract, ContractCheck, fields, output


class NoCycles(Contract):
    pending = fields.ListField(fields.StringField(), required=False)

    def check(self, graph, verbose):
        # A graph of its own, since imports that serve only annotations count here too.
        whole = grimp.build_graph(*self.session_options["root_packages"], cache_dir=None)
        imports = {name: whole.find_modules_directly_imported_by(name) for name in whole.modules}
        imports |= dict.fromkeys(self.pending or (), ())
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["cycle"]))
