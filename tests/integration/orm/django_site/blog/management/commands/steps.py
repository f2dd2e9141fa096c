"""Runs several steps in one process, since starting Django takes longer than most of them.

A step is a function of this file, or else a management command. Its result is printed as JSON.
"""

import json
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

from actstream import action
from actstream.actions import follow
from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.core.management import BaseCommand, call_command
from django.db import DatabaseError, connection, transaction
from django_comments.models import Comment, CommentFlag
from guardian.shortcuts import assign_perm
from oauth2_provider.models import AccessToken, Application, RefreshToken
from rest_framework.authtoken.models import Token
from reversion.models import Revision, Version
from sexton_django.middleware import GuardMiddleware

from blog import models


def populate():
    """Users 1 to 3 each have rows in every app, and rows that refer to the next user's."""
    users = [User.objects.create(username=name) for name in ("ada", "bo", "cy")]
    models.ghost()
    group = Group.objects.create(name="writers")
    posts = [models.Post.objects.create(author=each, editor=users[0]) for each in users]
    for user, post, other in zip(users, posts, posts[1:] + posts[:1], strict=True):
        user.groups.add(group)
        add_credentials(user)
        add_content(user, post, other)
    models.Invoice.objects.create(customer=users[2])


def add_credentials(user):
    name = user.username
    address = EmailAddress.objects.create(user=user, email=f"{name}@example.invalid")
    EmailConfirmation.create(address)
    account = SocialAccount.objects.create(user=user, provider="github", uid=name)
    SocialToken.objects.create(account=account, token=name)
    Token.objects.create(user=user)
    application = Application.objects.create(user=user, name=name, hash_client_secret=False)
    owned = {"user": user, "application": application, "token": name}
    access = AccessToken.objects.create(**owned, expires=datetime(2100, 1, 1, tzinfo=UTC))
    RefreshToken.objects.create(**owned, access_token=access)


def add_content(user, post, other):
    user_type = ContentType.objects.get_for_model(User)
    about_user = {"content_type": user_type, "object_id": user.pk}
    LogEntry.objects.create(user=other.author, action_flag=1, **about_user)
    revision = Revision.objects.create(user=user, date_created=datetime.now(UTC))
    Version.objects.create(revision=revision, db="default", **about_user)
    post.tags.add("news", user.username)
    post.readers.add(user, other.author)
    comment = Comment.objects.create(content_object=other, user=user, site_id=1)
    CommentFlag.objects.create(user=other.author, comment=comment, flag="spam")
    assign_perm("change_post", user, other)
    action.send(user, verb="read", target=other)
    follow(user, other.author)
    models.Like.objects.create(user=user, post=other)
    reply = models.Reply.objects.create(author=user, post=post)
    models.Reply.objects.create(author=user, post=other, quoted=reply)
    models.Task.objects.create(assignee=user)
    models.Visit.objects.create(user=user)
    models.Draft.objects.create(author=user)
    shop = models.Shop.objects.create(owner=user)
    models.Bookmark.objects.create(place=models.Bakery.objects.create(owner=user))
    models.Bookmark.objects.create(place=models.Place.objects.create())
    models.Shift.objects.create(worker=user, shop=shop)
    for owner in (user, shop, other):
        models.Address.objects.create(owner=owner)


def configure():
    config = StringIO()
    call_command("sexton_config", "auth.User", stdout=config)
    Path("sexton.yaml").write_text(config.getvalue())
    settings.SEXTON["CONFIG"] = "sexton.yaml"


def rows():
    with connection.cursor() as cursor:
        found = {}
        for table in connection.introspection.django_table_names(only_existing=True):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            found[table] = sorted(map(repr, cursor.fetchall()))
    return found


def rows_after_delete(user_id):
    """What Django's own deletion would leave."""
    with transaction.atomic():
        User.objects.get(pk=user_id).delete()
        found = rows()
        transaction.set_rollback(True)
    return found


def write_as_living_user():
    """Also touches the pending user's rows, as any busy site would."""
    user = User.objects.get(username="cy")
    user.save()
    User.objects.update(last_name="changed")
    user.post_set.create().tags.add("news")
    for post in models.Post.objects.all():
        post.save()
        post.readers.add(user)
        user.like_set.create(post=post)
        models.Reply.objects.create(author=user, post=post)
        Comment.objects.create(content_object=post, user=user, site_id=1)
    models.Address.objects.create(owner=models.Bakery.objects.create(owner=user))


def status_of_new_post(user_id):
    """The HTTP status that the middleware gives to an attempt to write as this user."""
    try:
        User.objects.get(pk=user_id).post_set.create()
    except DatabaseError as error:
        return GuardMiddleware(print).process_exception(None, error).status_code
    return 200


STEPS = (populate, configure, rows, rows_after_delete, write_as_living_user, status_of_new_post)


class Command(BaseCommand):
    requires_system_checks = ()

    def add_arguments(self, parser):
        parser.add_argument("steps", nargs="+")

    def handle(self, *args, steps, **options):
        functions = {each.__name__: each for each in STEPS}
        results = []
        for name, *arguments in map(str.split, steps):
            if name in functions:
                results.append(functions[name](*arguments))
            else:
                results.append(call_command(name, *arguments, verbosity=0))
        print("\n" + json.dumps(results))
