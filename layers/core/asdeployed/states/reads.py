"""The evidence in a state that a resource takes its image from our parameters."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from asdeployed.model.documents import list_at, strings_at, text_at
from asdeployed.model.ids import Workload, unescape
from asdeployed.model.memory import Memory
from asdeployed.model.releases import Images
from asdeployed.states.addresses import without_keys
from asdeployed.states.echoes import has_echo
from asdeployed.states.markers import marker_in, reply_in
from asdeployed.states.resources import Resource
from asdeployed.storage.layout import MAX_VALUE_BYTES, Layout, read_record_value, traffic_in
from asdeployed.storage.memories import memory_path, parse_memory


@dataclass(frozen=True)
class _Read:
    resource: Resource
    images: Images
    found_absent: bool = False


@dataclass(frozen=True)
class _Remembered:
    module: str
    key: str
    memory: Memory


class Reads:
    def __init__(self, resources: list[Resource], prefix: str) -> None:
        self._layout = Layout(prefix)
        self._reads: dict[str, list[_Read]] = defaultdict(list)
        self._markers: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self._managed: dict[str, set[str]] = defaultdict(set)
        self._marked_in: dict[str, set[str]] = defaultdict(set)
        self._read_in: dict[str, set[str]] = defaultdict(set)
        self._memories: dict[str, list[_Remembered]] = defaultdict(list)
        for resource in resources:
            if not resource.is_data:
                self._managed[resource.block].update(resource.dependencies)
                if remembered := _memory_in(resource, prefix):
                    self._memories[remembered.memory.workload].append(remembered)
            elif marker := marker_in(resource):
                workload, containers = marker
                self._markers[workload][resource.module] = containers
                self._marked_in[resource.module].add(workload)
            else:
                for workload, read in self._reads_in(resource):
                    self._reads[workload].append(read)
                    self._read_in[resource.block].add(workload)

    def marked_beside(self, holder: Resource) -> set[str]:
        """If the resource is in a module of ours, the workload that the module is for."""
        return self._marked_in.get(holder.module, set())

    def read_by(self, holder: Resource) -> set[str]:
        """The workloads whose parameters the resource may follow."""
        own = self.marked_beside(holder)
        return own or {workload for block in holder.dependencies for workload in self._read_in.get(block, ())}

    def followed(self, workload: str, holder: Resource, images: Images) -> tuple[str, ...]:
        """The containers, of those that the resource holds, whose image appears to follow deploys."""
        if holder.protection:
            return tuple(sorted(images.keys() - holder.protection.fixed))
        markers = self._markers.get(workload, {})
        if holder.module in markers:
            return tuple(sorted(images.keys() & markers[holder.module]))
        followed: set[str] = set()
        ours = [*markers, *(each.module for each in self._memories.get(workload, []))]
        for read in self._reads.get(workload, []):
            if not self._feeds(read.resource, holder, ours):
                continue
            marked = next(
                (markers[module] for module in markers if _is_within(read.resource.module, module)), None
            )
            for name, image in images.items():
                # A container that the read does not know is on its bootstrap image.
                is_bootstrap = name not in read.images and (read.found_absent or marked is not None)
                if (read.images.get(name) == image or is_bootstrap) and (marked is None or name in marked):
                    followed.add(name)
        # A refresh has moved the image, and a label that takes the read has not been applied since.
        stale = {
            name
            for name, image in self._declared(workload).items()
            if images.get(name, image) != image and has_echo(holder, images, image, by_tag=False)
        }
        return tuple(sorted(followed - stale))

    def unproven(self, workload: str, holder: Resource, images: Images) -> tuple[str, ...]:
        """Where the read could be there for a label, while the image is written out and happens to agree."""
        declared = self._declared(workload)
        if holder.protection or holder.module in self._markers.get(workload, {}):
            return ()
        return tuple(
            name
            for name in self.followed(workload, holder, images)
            if declared.get(name, images[name]) == images[name]
            and has_echo(holder, images, images[name], by_tag=True)
        )

    def memory_key(self, workload: str) -> str:
        return min((each.key for each in self._memories.get(workload, [])), default="")

    def _declared(self, workload: str) -> Images:
        remembered = self._memories.get(workload, [])
        return {name: image for each in remembered for name, image in each.memory.declared.items()}

    def _feeds(self, read: Resource, holder: Resource, ours: list[str]) -> bool:
        """`dependencies` is transitive. Where another resource could explain the entry, it proves nothing.

        Resources in our module, or in the module that holds the image, are part of the same plumbing.
        """
        block = read.block
        plumbing = [without_keys(module) for module in [holder.module, *ours] if module]
        return block in holder.dependencies and not any(
            block in self._managed.get(other, ())
            and not any(_is_within(other, module) for module in plumbing)
            for other in holder.dependencies
        )

    def _reads_in(self, resource: Resource) -> Iterator[tuple[str, _Read]]:
        attributes = resource.attributes
        if resource.type == "aws_lambda_invocation":
            yield from _lookup_in(resource)
        value = text_at(attributes, "insecure_value") or text_at(attributes, "value")
        listed = zip(list_at(attributes, "names"), list_at(attributes, "values"), strict=False)
        for name, text in [(attributes.get("name"), value), *listed]:
            if not isinstance(name, str) or not isinstance(text, str):
                continue
            # A parameter may be read by its ARN.
            name = name.partition(":parameter")[2] or name
            if not isinstance(workload := self._layout.subject_of(name), Workload):
                continue
            leaf = name.removeprefix(f"{self._layout.prefix}/{workload}/")
            if leaf.startswith("images/"):
                yield str(workload), _Read(resource, {unescape(leaf.removeprefix("images/")): text})
            elif release := read_record_value(text, workload):
                yield str(workload), _Read(resource, release.artifacts)


def _lookup_in(resource: Resource) -> Iterator[tuple[str, _Read]]:
    reply = reply_in(resource)
    workload, answer = text_at(reply, "workload"), text_at(reply, "answer")
    if answer in ("present", "absent"):
        traffic = traffic_in(reply)
        artifacts = traffic.artifacts if traffic else strings_at(reply, "images") | strings_at(reply, "use")
        yield workload, _Read(resource, artifacts, found_absent=answer == "absent")


def _memory_in(resource: Resource, prefix: str) -> _Remembered | None:
    name, folder = text_at(resource.attributes, "name"), f"{memory_path(prefix)}/"
    text = text_at(resource.attributes, "insecure_value")
    is_ours = name.startswith(folder) and len(text) <= MAX_VALUE_BYTES
    memory = parse_memory(text) if is_ours else None
    return _Remembered(resource.module, name.removeprefix(folder), memory) if memory else None


def _is_within(address: str, module: str) -> bool:
    return f"{address}.".startswith(f"{module}.")
