"""The home's model, and the skills that it is given."""

from dataclasses import dataclass
from pathlib import Path

from openinvest.agents.client import ModelClient
from openinvest.agents.endpoint import ModelError, read_endpoint
from openinvest.agents.skill import copy_to_home, load_skill, own_skills, skill_names
from openinvest.model.errors import FileError, Problem, did_you_mean
from openinvest.services.books.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ListedSkill:
    """`overridden` names the files that are taken from the home."""

    name: str
    type: str
    policy_version: str
    hash: str
    tools: tuple[str, ...]
    overridden: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Skills:
    """`folder` is where the user's own versions go."""

    folder: Path
    skills: list[ListedSkill]
    problems: list[Problem]


def open_model(workspace: Workspace, purpose: str) -> ModelClient:
    """A client with one command's budget. Raises `ModelError` when no model may be asked."""
    endpoint = read_endpoint(workspace.env)
    if workspace.offline:
        hint = "Leave out --offline and INVEST_OFFLINE."
        raise ModelError("model_offline", "no model is asked when offline", hint)
    return ModelClient(endpoint, workspace.home, workspace.now, purpose)


def list_skills(workspace: Workspace, *, copy: str | None = None) -> Skills:
    """Each skill as it would be used. `copy` first puts that one in the home, for editing."""
    home = workspace.home
    names = skill_names()
    listed = []
    problems = []
    if copy:
        workspace.require_home()
        copy_to_home(home, copy)
    for name in names:
        try:
            skill = load_skill(home, name)
        except FileError as error:
            problems.append(Problem("bad_skill", error.message, error.hint, error.file, error.line))
            continue
        spec = skill.spec
        about = (spec.type, spec.policy_version, skill.hash, spec.tools.allowlist)
        listed.append(ListedSkill(name, *about, skill.overridden))
    for path in sorted(own_skills(home).glob("*/SKILL.md")):
        if path.parent.name not in names:
            message = f"{path} overrides no skill"
            hint = did_you_mean(path.parent.name, names)
            problems.append(Problem("unknown_skill", message, hint, str(path)))
    return Skills(own_skills(home), listed, problems)
