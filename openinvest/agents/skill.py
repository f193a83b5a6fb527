"""A skill: a folder with a prompt, its limits and the schema of its answer.

Each file under `memory/skills/` stands in for the shipped one of the same name.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from pydantic import BaseModel, ConfigDict, Field

from openinvest.memory.documents.document import Document
from openinvest.memory.storage.files import read_bytes, read_text, replace_file
from openinvest.memory.storage.home import Home
from openinvest.model.errors import FileError, InvestError, did_you_mean

_SHIPPED = Path(__file__).with_name("skills")
_PROMPT = "SKILL.md"
_SCHEMA = "output.schema.json"
_MAX_BYTES = 2**20
_MAX_BRACES = 200


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Tools(_Strict):
    """With `require_evidence`, an answer counts only after a tool call that succeeded."""

    allowlist: tuple[str, ...] = ()
    max_calls: int = Field(default=0, ge=0, le=50)
    timeout_ms: int = Field(default=10_000, ge=1, le=600_000)
    require_evidence: bool = False


class Limits(_Strict):
    max_model_calls: int = Field(default=2, ge=1, le=20)
    max_input_chars: int = Field(default=40_000, ge=1)
    max_output_tokens: int = Field(default=1_500, ge=1, le=32_000)


class CostBudget(_Strict):
    """`tokens` is the most for one run, prompts and answers together."""

    tokens: int = Field(default=40_000, ge=1)


class Spec(_Strict):
    """SKILL.md's frontmatter. Only the `inputs` that it names are sent."""

    name: str
    type: str
    description: str = ""
    policy_version: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    evidence_prefixes: tuple[str, ...] = ()
    tools: Tools = Tools()
    limits: Limits = Limits()
    cost_budget: CostBudget = CostBudget()
    snippets: tuple[Annotated[str, Field(pattern=r"^[\w-]+$")], ...] = ()


@dataclass(frozen=True, slots=True)
class Skill:
    """`hash` covers the frontmatter and the whole `prompt`, whatever their line ends.

    An answer must also fit `shipped_schema`, which is what the code that reads it relies on.
    """

    spec: Spec
    prompt: str
    schema: dict[str, Any]
    shipped_schema: dict[str, Any]
    hash: str
    overridden: tuple[str, ...]

    def fault_in(self, answer: Any) -> str | None:
        """How an answer departs from the schema, if it does."""
        for schema in (self.shipped_schema, self.schema):
            if error := best_match(Draft202012Validator(schema).iter_errors(answer)):
                said = error.message
                said = said if len(said) <= 160 else f"{said[:60]}...{said[-100:]}"
                return f"{error.json_path.removeprefix('$').lstrip('.') or 'the answer'}: {said}"
        return None


def own_skills(home: Home) -> Path:
    return home.memory / "skills"


def skill_names() -> list[str]:
    return sorted(path.parent.name for path in _SHIPPED.glob(f"*/{_PROMPT}"))


def load_skill(home: Home, name: str) -> Skill:
    """The skill with its prompt built from body, snippets and schema. Raises `FileError`."""
    overridden = []

    def find(relative: str) -> Path:
        if (own := own_skills(home) / relative).exists():
            overridden.append(relative)
            return own
        return _SHIPPED / relative

    path = find(f"{name}/{_PROMPT}")
    document = Document(path, read_bytes(path, _MAX_BYTES))
    spec = document.validate(Spec)
    schema_path = find(f"{name}/{_SCHEMA}")
    shipped = json.loads(read_text(_SHIPPED / name / _SCHEMA))
    schema = shipped if schema_path.is_relative_to(_SHIPPED) else _own_schema(schema_path)
    if spec.name != name:
        raise document.error(["name"], f"name is {spec.name}", f"Make it {name}, as the folder is.")
    if absent := [each for each in spec.outputs if each not in schema.get("properties", {})]:
        raise document.error(["outputs"], f"{absent[0]} is not in {_SCHEMA}", "Add it there.")
    parts = [document.body]
    for index, snippet in enumerate(spec.snippets):
        if not (file := find(f"snippets/{snippet}.md")).is_file():
            hint = f"Write it as {own_skills(home) / 'snippets' / snippet}.md."
            raise document.error(["snippets", index], f"there is no snippet {snippet}", hint)
        parts.append(read_text(file, _MAX_BYTES))
    parts.append("Answer with one JSON object and nothing else. It must fit this JSON Schema:")
    parts.append(json.dumps(schema, ensure_ascii=False, separators=(",", ":")))
    prompt = "\n\n".join("\n".join(part.strip().splitlines()) for part in parts)
    digest = hashlib.sha256((spec.model_dump_json() + prompt).encode()).hexdigest()[:16]
    return Skill(spec, prompt, schema, shipped, digest, (*overridden,))


def copy_to_home(home: Home, name: str) -> None:
    """Put a shipped skill's files in the home. One that is there already is left alone."""
    if name not in skill_names():
        hint = did_you_mean(name, skill_names()) or "See `openinvest skills`."
        raise InvestError(f"there is no skill {name[:40]!r}", hint)
    for file in (_PROMPT, _SCHEMA):
        if not (target := own_skills(home) / name / file).exists():
            replace_file(target, read_bytes(_SHIPPED / name / file))


def _own_schema(path: Path) -> dict[str, Any]:
    text = read_text(path, _MAX_BYTES)
    hint = "Repair it, or delete it to use the shipped one."
    if text.count("{") + text.count("[") > _MAX_BRACES:
        raise FileError(path, None, f"has over {_MAX_BRACES} objects and lists", hint)
    try:
        schema = json.loads(text)
        Draft202012Validator.check_schema(schema)
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"is not JSON: {error.msg}", hint) from None
    except (SchemaError, RecursionError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise FileError(path, None, f"is not a JSON Schema: {reason}", hint) from None
    if not isinstance(schema, dict):
        raise FileError(path, 1, "is not a JSON object", hint)
    if re.search(r'"\$(ref|dynamicRef)"', json.dumps(schema)):  # it could name a web address
        raise FileError(path, None, "uses $ref", "Write the schema out in full.")
    return schema
