"""Planning with terraform/images. Each `yield` is an apply; see fleet.py."""

from tests.sandbox.terraform.fleet import FRESH, STALE, Fleet, image
from tests.sandbox.terraform.rechecking import deploys_between_plan_and_apply

fleet = Fleet("images", "images")
OLD = {"images": {"app": image("v1")}}


@fleet.situation(compat=True)
def test_first_run_takes_one_apply_on_the_bootstrap_image(service):
    first = yield
    assert service.tag == "bootstrap"
    assert "bootstrap images: app" in first.warnings
    second = yield
    assert second.is_empty
    assert not second.warnings


@fleet.situation(compat=True)
def test_a_deploy_leaves_the_plan_empty_and_later_changes_ship_on_its_image(service):
    yield
    service.deploy("v2")
    service.wait_for_record()
    assert (yield).is_empty
    service.configure(LOG_LEVEL="debug")
    service.given["memory"] = 1024
    yield
    assert (service.tag, service.environment) == ("v2", {"LOG_LEVEL": "debug"})
    assert service.revision(service.arn)["memory"] == "1024"


@fleet.situation(
    cases={
        "missing": {"record": None},
        "broken": {"record": '{"format":1,"images":'},
        "later_format": {"record": OLD | {"format": 2}},
        "of_another_workload": {"record": OLD | {"workload": "ecs/other/other"}},
        "deleted": {"record": OLD | {"status": "deleted"}},
        "without_images": {"record": {"images": {}}},
        "stale_heartbeat": {"record": OLD, "heartbeat": STALE},
        "heartbeat_behind": {"record": OLD, "heartbeat": FRESH | {"behind": 1}},
        "its_scope_behind": {
            "record": OLD,
            "heartbeat": FRESH | {"behind": 2, "behind_scopes": ["batch", "ecs"]},
        },
        "no_heartbeat": {"record": OLD, "heartbeat": None},
        "untracked": {"record": OLD, "tracked": "ecs/prod/*, ecs/t.*"},
    }
)
def test_a_record_in_doubt_gives_way_to_the_live_image(service, parameters):
    yield
    service.deploy("v2")
    service.write_stack(**parameters)
    assert not (yield).actions


@fleet.situation
def test_always_look_up_passes_over_a_record_that_looks_right(service):
    yield
    service.deploy("v2")
    service.write_stack(record=OLD)
    service.given["always_look_up"] = True
    assert not (yield).actions


@fleet.situation(alone=True)
def test_a_trusted_record_needs_no_lookup_but_the_apply_catches_one_that_lags(service):
    yield
    service.deploy("v2")
    elsewhere = FRESH | {"behind": 2, "behind_scopes": ["ecs-rule", service.workload.rpartition("/")[0][:-1]]}
    service.write_stack(record=OLD, heartbeat=elsewhere, tracked=f"apprunner/*, ecs/*/{service.name}")
    service.may_fail = True
    outcome = yield
    assert outcome.redeploys
    assert "Plan again" in outcome.errors
    assert service.tag == "v2"
    service.given["always_look_up"] = True


@fleet.situation
def test_an_override_corrects_a_mistyped_bootstrap_image(service):
    service.app["image"] = image("bad-typo")
    yield
    service.given["image_overrides"] = {"app": image("v1")}
    yield
    assert service.tag == "v1"
    service.given["image_overrides"] = {}
    service.wait_for_record()
    assert (yield).is_empty


@fleet.situation(compat=True)
def test_overriding_one_container_leaves_the_other_on_its_deployed_image(service):
    service.given["containers"].append({"name": "proxy", "image": image("proxy1")})
    yield
    service.deploy("v2")
    service.wait_for_record()
    service.given["image_overrides"] = {"proxy": image("proxy2")}
    yield
    assert service.images == {"app": image("v2"), "proxy": image("proxy2")}


@fleet.situation
def test_overrides_for_every_container_need_no_stack(service):
    service.given |= {"prefix": "/nothing-here", "image_overrides": {"app": image("v1")}}
    yield
    assert service.tag == "v1"
    assert (yield).is_empty
    service.in_root = False
    assert (yield).actions["aws_ecs_service"] == "delete"


@fleet.situation
def test_the_plan_warns_when_the_deployed_tag_has_moved(service):
    yield
    service.pipeline.deploy(service.cluster, service.name, service.pipeline.push(service.name, "v2"))
    service.wait_for_record(images=service.images, status="deployed")
    service.pipeline.push(service.name, "v2")
    service.wait_for_record(moved_tags=["app"])
    service.configure(LOG_LEVEL="debug")
    assert "would pull other contents" in (yield).warnings


@fleet.situation(cases={"rollback": "deploy", "stray_registration": "register"}, compat=True)
def test_a_service_on_the_highest_revision_gets_no_wrong_image(service, action):
    service.given["takes_highest_revision"] = True
    yield
    service.deploy("v2")
    getattr(service, action)("bad")
    service.wait_for_record()
    yield
    assert service.tag == "v2"
    # A wrong image would have been rolled back by now, so see what the service was handed.
    assert service.arn == service.revision(service.name)["taskDefinitionArn"]


@fleet.situation(alone=True)
def test_a_deploy_between_plan_and_apply_stops_the_apply(service):
    yield
    service.configure(LOG_LEVEL="debug")
    service.between_plan_and_apply, service.may_fail = lambda: service.deploy("v2"), True
    assert "was deployed after this plan was made" in (yield).errors
    assert (service.tag, service.environment) == ("v2", {"LOG_LEVEL": "info"})
    service.wait_for_record()
    yield
    assert (service.tag, service.environment) == ("v2", {"LOG_LEVEL": "debug"})


@fleet.situation(alone=True)
def test_a_deploy_stops_a_saved_plan_that_only_replaces_the_service(service):
    def deploy():
        service.deploy("v2")
        service.wait_for_record()

    yield
    service.replace, service.between_plan_and_apply, service.may_fail = True, deploy, True
    outcome = yield
    assert outcome.actions == {"aws_ecs_service": "replace"}
    assert "was deployed after this plan was made" in outcome.errors
    yield
    assert service.tag == "v2"


@fleet.situation(alone=True)
def test_a_saved_plan_that_leaves_the_workload_alone_never_undoes_a_deploy(service):
    yield
    service.between_plan_and_apply, service.may_fail = lambda: service.deploy("v2"), True
    outcome = yield
    assert outcome.is_empty
    assert service.tag == "v2"
    assert "was deployed after this plan was made" in outcome.errors
    service.wait_for_record()


@fleet.situation(alone=True)
def test_with_recheck_on_changes_a_deploy_stops_only_a_plan_that_ships_to_the_family(service):
    service.given["workload"] = f"ecs-family/{service.name}"
    yield from deploys_between_plan_and_apply(service)


@fleet.situation(alone=True)
def test_with_recheck_on_changes_a_plan_that_only_moves_the_service_undoes_no_deploy(service):
    service.given |= {"recheck": "changes", "always_look_up": True}
    yield
    service.register()
    service.between_plan_and_apply, service.may_fail = lambda: service.deploy("v2"), True
    outcome = yield
    assert outcome.actions == {"aws_ecs_service": "update"}
    assert service.tag == "v2"
    assert "was deployed after this plan was made" in outcome.errors


@fleet.situation(compat=True)
def test_a_variable_that_deploys_own_is_given_to_be_passed_on(service):
    service.given["deploy_owned_environment"] = ["GIT_SHA"]
    yield
    deployed = service.deploy("v2", GIT_SHA="2222")
    yield  # The task definition becomes sensitive.
    assert service.arn == deployed
    service.deploy("v2", GIT_SHA="2222")
    assert (yield).is_empty
    service.configure(LOG_LEVEL="debug")
    yield
    assert (service.tag, service.environment) == ("v2", {"LOG_LEVEL": "debug", "GIT_SHA": "2222"})


@fleet.situation
def test_a_renamed_service_starts_on_the_previous_workloads_images(service):
    yield
    service.deploy("v2")
    new = f"{service.name}-renamed"
    service.given |= {"name": new, "family": new, "previous_workload": service.workload}
    assert (yield).actions["aws_ecs_service"] == "replace"
    assert service.tag == "v2"


@fleet.situation(dependent=True, compat=True)
def test_under_depends_on_always_look_up_keeps_the_deployed_image(service):
    service.given["always_look_up"] = True
    yield
    service.deploy("v2")
    service.configure(LOG_LEVEL="debug")
    yield
    assert (service.tag, service.environment) == ("v2", {"LOG_LEVEL": "debug"})
