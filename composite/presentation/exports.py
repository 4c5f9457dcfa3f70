"""The export download, which the page and the API serve from the same query parameters."""

from django.http import QueryDict
from django.http.response import HttpResponseBase

from accounts.models import User
from common.errors import DomainError
from common.web.downloads import build_file_response
from composite.serializers.publications import ExportSerializer
from composite.services.exports import export_publications, select_publications


def build_export_response(user: User, query: QueryDict) -> HttpResponseBase:
    """Return the file that `query` requests. `ExportSerializer` defines its parameters."""
    serializer = ExportSerializer(data=query)
    if not serializer.is_valid():
        raise DomainError(f"The export’s {' and '.join(serializer.errors)} cannot be read.")
    options = serializer.validated_data
    publications = select_publications(user, options["disease"], options["version"])
    export_file = export_publications(publications, options["kind"], include_implied=options["closure"])
    return build_file_response(export_file.data, export_file.name)
