"""Has each kind of `on_delete`. The test edits this file to make each release."""

from django.contrib.auth.models import User
from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.contrib.contenttypes.models import ContentType
from django.db import models
from polymorphic.models import PolymorphicModel
from taggit.managers import TaggableManager


def ghost():
    return User.objects.get_or_create(username="ghost")[0]


def ghost_id():
    return ghost().pk


def ask_a_lawyer(collector, field, sub_objs, using):
    models.PROTECT(collector, field, sub_objs, using)


class Address(models.Model):
    content_type = models.ForeignKey(ContentType, models.CASCADE)
    object_id = models.PositiveIntegerField(db_index=True)
    owner = GenericForeignKey()


User.add_to_class("addresses", GenericRelation(Address))


class Post(models.Model):
    author = models.ForeignKey(User, models.CASCADE)
    editor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=20, default="")
    summary = models.CharField(max_length=20, default="")
    readers = models.ManyToManyField(User, related_name="+")
    tags = TaggableManager()
    comments = GenericRelation("django_comments.Comment", object_id_field="object_pk")


class Like(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    post = models.ForeignKey(Post, models.CASCADE)
    emoji = models.CharField(max_length=8, default="+1")


class Reply(models.Model):
    author = models.ForeignKey(User, models.SET(ghost))
    post = models.ForeignKey(Post, models.CASCADE)
    quoted = models.ForeignKey("self", models.SET_NULL, null=True)


class Task(models.Model):
    assignee = models.ForeignKey(User, models.SET_DEFAULT, default=ghost_id)


class Invoice(models.Model):
    customer = models.ForeignKey(User, models.PROTECT)


class Contract(models.Model):
    signer = models.ForeignKey(User, ask_a_lawyer)
    scan = models.FileField()


class Visit(models.Model):
    user = models.ForeignKey(User, models.DO_NOTHING, db_constraint=False)


class Place(PolymorphicModel):
    pass


class Shop(Place):
    owner = models.ForeignKey(User, models.CASCADE)
    addresses = GenericRelation(Address)


class Bakery(Shop):
    pass


class Bookmark(models.Model):
    place = models.ForeignKey(Place, models.SET_NULL, null=True)


class Shift(models.Model):
    worker = models.ForeignKey(User, models.CASCADE)
    shop = models.ForeignKey(Shop, models.RESTRICT)


class Draft(models.Model):
    author = models.ForeignKey(User, models.CASCADE)
