from pages.widgets import selection, shell

workspace = shell.page("Train")
machine = shell.machine()
clip = selection.clip(machine)
record = selection.model(machine, clip)
