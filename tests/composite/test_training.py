"""Training, fine-tuning and selecting the hierarchical model's weights."""

from dataclasses import replace

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse

from common.files.progress import ignore_progress
from composite.core.evaluation import evaluate_estimate
from composite.core.methods import build_composite
from composite.core.network import Weights, load_default_weights
from composite.core.tuning import TuningResult, fine_tune_weights
from composite.models import Tuning
from composite.services.consents import record_consent
from composite.services.runs import compute_reproduction_error
from composite.services.weights import collect_graded_classes, save_tuning_result, select_weights
from tests.support.composite_factories import ECZEMA, build_composite_run, make_class
from tests.support.factories import CORACOCLAVICULAR, FRIEDREICH, MARFAN, MARFAN_ORPHA, make_standard
from tests.support.jobs import run_pending_jobs


def build_modified_weights():
    """Return the default weights with 1 added to the last round's output bias."""
    *earlier_networks, last_network = load_default_weights().rounds
    *other_layers, output_bias = last_network.layers
    return Weights((*earlier_networks, replace(last_network, layers=[*other_layers, output_bias + 1])))


SIGNIFICANT_RESULT = TuningResult(build_modified_weights(), [0.5, 0.6, 0.7], [0.6, 0.71, 0.79])
INSIGNIFICANT_RESULT = TuningResult(build_modified_weights(), [0.5, 0.6, 0.7], [0.7, 0.5, 0.65])


@pytest.fixture
def graded_class(expert):
    return make_class(target=make_standard(expert, ECZEMA, disease=CORACOCLAVICULAR), instructor=expert)


def train_small_model(output_path):
    call_command("train_composite", output_path, "--classes", "12", "--steps", "80")
    return Weights.from_bytes(output_path.read_bytes())


def test_train_command_is_deterministic_and_converges(release, simulated_class, tmp_path):
    weights = train_small_model(tmp_path / "first.npz")

    assert train_small_model(tmp_path / "second.npz").checksum == weights.checksum
    estimate = build_composite(release.ontology, simulated_class.annotations, weights=weights).estimate
    assert evaluate_estimate(estimate, simulated_class.target_standard).f1 > 0.6


def test_fine_tuning_improves_f1_on_shifted_distribution(ontology, simulator):
    """Each standard is the union of the students' terms, which is unlike any training class."""
    rng = np.random.default_rng(3)
    classes = []
    for _ in range(10):
        simulated_class = simulator.simulate_random_class(5, rng)
        annotated_ids = {term_id for student in simulated_class.annotations.students for term_id in student.target}
        classes.append((simulated_class.target_id, replace(simulated_class, target_standard=tuple(annotated_ids))))

    result = fine_tune_weights(load_default_weights(), ontology, classes, rng, ignore_progress)

    assert result.is_improvement
    assert len(result.tuned_f1_scores) == 10


def test_weights_with_gain_below_standard_error_are_discarded(release):
    save_tuning_result(Tuning(), INSIGNIFICANT_RESULT, [MARFAN])

    assert Tuning.objects.get().weights is None
    assert select_weights(FRIEDREICH) is load_default_weights()


@pytest.mark.postgresql
def test_tuned_weights_apply_except_to_training_diseases(release):
    save_tuning_result(Tuning(), SIGNIFICANT_RESULT, [MARFAN])

    assert select_weights(FRIEDREICH).checksum == SIGNIFICANT_RESULT.weights.checksum
    assert select_weights(MARFAN) is load_default_weights()
    assert select_weights(MARFAN_ORPHA) is load_default_weights()


def test_run_retains_weights_after_defaults_are_restored(finished_class, administrator, create_api_client):
    save_tuning_result(Tuning(), SIGNIFICANT_RESULT, [MARFAN])
    tuned_run = build_composite_run(finished_class)

    create_api_client(administrator).post(reverse("composite:model"), {"shipped": ""}, format="multipart")

    assert build_composite_run(finished_class).weights_id == load_default_weights().checksum
    assert tuned_run.weights_id == SIGNIFICANT_RESULT.weights.checksum
    assert compute_reproduction_error(tuned_run) == 0


def test_graded_classes_use_consented_work_in_both_directions(graded_class, ontology):
    student = graded_class.students[0]
    record_consent(student=student, assignment=graded_class.assignment, is_granted=False, credit="anonymous")

    class_by_disease = dict(collect_graded_classes(ontology))

    assert class_by_disease.keys() == {CORACOCLAVICULAR, MARFAN}
    assert len(class_by_disease[CORACOCLAVICULAR].annotations.students) == 5
    assert len(class_by_disease[MARFAN].annotations.students) == 5
    assert class_by_disease[CORACOCLAVICULAR].target_standard == (ECZEMA,)
    assert class_by_disease[MARFAN].annotations.standards == ((ECZEMA,),)


def test_tuning_job_reports_too_few_diseases(graded_class, administrator, create_api_client):
    client = create_api_client(administrator)

    client.post(reverse("composite:model"))
    run_pending_jobs()

    assert "at least 5 diseases that have a standard" in client.get(reverse("composite:model")).text
