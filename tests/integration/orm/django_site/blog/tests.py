"""The site's own tests, each of which erases the same user."""

from django.contrib.auth.models import User
from django.db import DatabaseError, connection
from django.test import TransactionTestCase
from sexton_django.program import Sexton


class Erasure(TransactionTestCase):
    def erase_a_user(self):
        user = User.objects.create(pk=1, username="ada")
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', 1)")
        with self.assertRaisesRegex(DatabaseError, "is deleted"):
            user.post_set.create()
        User.objects.create(pk=2, username="bob")
        Sexton("default").run("hold", "add", "user", "2")

    def test_once(self):
        self.erase_a_user()

    def test_again(self):
        self.erase_a_user()
