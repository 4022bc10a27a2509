"""Uploaded files. Their bytes are in the database, so that every machine and every backup has them."""

from django.db import models

from handoffs.models.projects import Project
from handoffs.models.tasks import Task


class File(models.Model):
    id = models.CharField(primary_key=True, max_length=36)
    project = models.ForeignKey(Project, models.CASCADE, related_name="files", db_index=False)
    seq = models.PositiveBigIntegerField()  # of the event that recorded it
    name = models.TextField()
    type = models.TextField()
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)
    sent_digest = models.CharField(
        max_length=64, default="", db_default=""
    )  # if it was masked: its keyed SHA-256 before
    # These are 0 unless its bytes are an image that pages may show.
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    expires_at = models.DateTimeField(null=True)  # None once a handoff names it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "seq"], name="files_in_order")]
        indexes = [
            models.Index(fields=["project", "sha256"], name="files_by_content"),
            models.Index(fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="files_due"),
        ]


class FileChunk(models.Model):
    """A piece of a file's bytes. Small rows let backups and `verify` read any number of files in little memory."""

    file = models.ForeignKey(File, models.CASCADE, related_name="chunks", db_index=False)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "position"], name="chunks_in_order")]


class FileUse(models.Model):
    """Records that a handoff of this task names the file, which is kept until every such task is erased."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="file_uses", db_index=False)
    file = models.ForeignKey(File, models.CASCADE, related_name="uses")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "file"], name="one_use_per_task")]
