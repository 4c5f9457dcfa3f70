from common.admin import register_read_only
from jobs.models import Job

register_read_only(Job, ["title", "state", "attempt", "created_at", "finished_at"], list_filter=["state", "kind"])
