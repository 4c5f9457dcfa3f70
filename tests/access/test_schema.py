"""Requests that schemathesis generates from the OpenAPI schema, valid and invalid, meet no server error."""

import json

import pytest
import schemathesis
from django.core.signals import got_request_exception, request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from accounts.services.credentials import create_token
from accounts.services.throttling import get_rate_limiter
from phenotate.wsgi import application
from tests.access.conftest import TEST_DEPTH
from tests.access.samples import find_operation, list_operations

ROLES = ["student", "instructor", "expert", "administrator"]
EXAMPLE_COUNT = 8 * TEST_DEPTH


def run_and_roll_back(environ, start_response):
    get_rate_limiter.cache_clear()
    with transaction.atomic():
        body = [b"".join(application(environ, start_response))]
        transaction.set_rollback(True)
    return body


@pytest.fixture(scope="module")
def schema(fixture_data):
    """As Django's test client does, this keeps the fixture's connection open, and re-raises exceptions."""

    def reraise_exception(**details):
        raise

    request_started.disconnect(close_old_connections)
    request_finished.disconnect(close_old_connections)
    got_request_exception.connect(reraise_exception)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema/", run_and_roll_back)
    got_request_exception.disconnect(reraise_exception)
    request_started.connect(close_old_connections)
    request_finished.connect(close_old_connections)


@pytest.fixture(scope="module")
def samples_by_operation(request_samples):
    return {
        (operation.method, operation.path): (sample, operation)
        for sample in request_samples
        if sample.is_api and (operation := find_operation(sample))
    }


@pytest.mark.django_db
@pytest.mark.parametrize(("method", "path"), [(operation.method, operation.path) for operation in list_operations()])
def test_no_generated_request_causes_a_server_error(
    fixture_data, schema, samples_by_operation, block_network, method, path
):
    sample, documented_operation = samples_by_operation[method, path]
    operation = schema[path][method]
    real_ids = documented_operation.pattern.fullmatch(sample.url).groupdict()
    modes = list(GenerationMode) if documented_operation.inputs["properties"] else [GenerationMode.POSITIVE]
    roles = [role for role in dict.fromkeys([sample.role, *ROLES]) if role != "anonymous"]
    tokens = {role: create_token(user=getattr(fixture_data, role), label="Generated requests") for role in roles}
    valid_values = json.loads(json.dumps(sample.data, default=str))
    statuses = set()

    def send_case(case, role):
        response = case.call(headers={"Authorization": f"Token {tokens[role]}"})
        case.validate_response(response, checks=[not_a_server_error])
        statuses.add(response.status_code)

    @settings(max_examples=EXAMPLE_COUNT, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(
        case=st.one_of(
            *(operation.as_strategy(mode, path_parameters=real_ids) for mode in modes), operation.as_strategy()
        ),
        valid_field_names=st.sets(st.sampled_from(sorted(valid_values))) if valid_values else st.just(set()),
        other_role=st.sampled_from(roles[1:]),
    )
    def check_case(case, valid_field_names, other_role):
        # A generated disease or id names nothing, so some fields keep a real one and the request goes further.
        if isinstance(case.body, dict) and case.media_type == "application/json":
            case.body |= {name: valid_values[name] for name in valid_field_names}
        for role in roles if TEST_DEPTH > 1 or not statuses else [roles[0], other_role]:
            send_case(case, role)

    check_case()
    assert statuses - {401, 403, 404}, "No request got past the access checks."
