from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.base import BaseCommand, CommandError, CommandParser

from sexton_django.document import merge, to_yaml
from sexton_django.program import database_alias, setting
from sexton_django.tree import Tree


class Command(BaseCommand):
    help = "Prints the Sexton config that erases rows of these models as delete() would."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("labels", nargs="+", metavar="app.Model", help="such as auth.User")
        parser.add_argument(
            "--check", metavar="FILE", type=Path, help="fail if FILE is not what would be printed"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            roots = [apps.get_model(label) for label in options["labels"]]
        except (LookupError, ValueError) as error:
            raise CommandError(f"Name each model as in auth.User: {error}") from error
        tree = Tree(roots, database_alias())
        command = f"manage.py sexton_config {' '.join(options['labels'])}"
        comments = [f'Printed by `{command}`. Make changes in SEXTON["OVERRIDES"].']
        comments += [f"Note: {each}" for each in tree.notes]
        text = to_yaml(merge(tree.document(), setting("OVERRIDES", {})), comments)
        if (file := options["check"]) is None:
            self.stdout.write(text)
            for note in tree.notes:
                self.stderr.write(f"note: {note}", self.style.WARNING)
        elif not file.is_file() or file.read_text(encoding="utf-8") != text:
            raise CommandError(f"{file} does not match the models. Run: {command} > {file}")
