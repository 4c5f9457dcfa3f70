"""The API's token and account endpoints."""

from django.contrib.auth import authenticate
from drf_spectacular.authentication import TokenScheme
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import FormParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import User
from accounts.services.credentials import create_token
from common.errors import DomainError
from common.web.parsers import BoundedJSONParser
from common.web.serializers import validate_request_data


class ApiTokenScheme(TokenScheme):
    target_class = "accounts.services.authentication.ApiTokenAuthentication"


class TokenSerializer(serializers.Serializer):
    email = serializers.EmailField(write_only=True)
    password = serializers.CharField(write_only=True, trim_whitespace=False, max_length=1000)
    purpose = serializers.CharField(write_only=True, max_length=100, default="API sign-in")
    token = serializers.CharField(read_only=True)


class AccountSerializer(serializers.ModelSerializer):
    role = serializers.CharField()

    class Meta:
        model = User
        fields = ["id", "email", "name", "role"]


class TokenCreateView(APIView):
    authentication_classes = []
    permission_classes = [AllowAny]
    # Not multipart, whose bodies may be huge.
    parser_classes = [BoundedJSONParser, FormParser]

    @extend_schema(request=TokenSerializer, responses={201: TokenSerializer}, tags=["accounts"])
    def post(self, request: Request) -> Response:
        """Exchange an email address and password for a new token."""
        values = validate_request_data(TokenSerializer, request.data)
        user = authenticate(request, username=values["email"], password=values["password"])
        if user is None:
            raise DomainError("The email address or the password is wrong.")
        return Response({"token": create_token(user=user, label=values["purpose"])}, status.HTTP_201_CREATED)


class AccountView(APIView):
    @extend_schema(responses=AccountSerializer, tags=["accounts"])
    def get(self, request: Request) -> Response:
        """The signed-in account."""
        return Response(AccountSerializer(request.user).data)
