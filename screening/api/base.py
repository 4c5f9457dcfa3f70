"""Base classes of the screening API views."""

from typing import Any

from django.db.models import Model
from drf_spectacular.utils import extend_schema
from rest_framework import generics

from accounts.models import User
from accounts.services.access import IsExpert, get_request_user
from screening.models import Extract
from screening.services import access
from screening.services.access import Role


@extend_schema(tags=["screening"])
class ScreeningView(generics.GenericAPIView):
    """Loads the object for the URL's `pk`, if the user's grant has the required role."""

    permission_classes = [IsExpert]

    @property
    def user(self) -> User:
        return get_request_user(self.request)

    def get_extract(self, required_role: Role) -> Extract:
        return access.get_extract(self.user, self.kwargs["pk"], required_role)

    def get_study_object[M: Model](self, model: type[M], required_role: Role) -> M:
        return access.get_study_object(model, self.user, self.kwargs["pk"], required_role)

    def serialise_result(self, result: Any, *, many: bool = False) -> Any:
        return self.get_serializer(result, many=many).data


class ScreeningListView(ScreeningView, generics.ListAPIView):
    pass
