"""The real assistants, each set up to talk to the scripted model and to nothing else."""

import contextlib
import json
import os
import shutil
from collections import Counter

import psutil
import pytest

from tests.clients.codex_window import Window, hook_hashes
from tests.clients.scripted_model import ToolCall
from tests.sandbox import eventually


class Assistant:
    name: str
    variable: str  # the environment variable that names its executable

    def __init__(self, box, model):
        self.executable = os.environ.get(self.variable)
        if not self.executable:
            pytest.skip(f"set {self.variable} to the {self.name} executable")
        self.box, self.model = box, model
        # The scripted model refuses to be a proxy, so a call home ends there.
        self.env = {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"} | self.set_up()

    def run(self, *arguments, env=None):
        return self.box.execute(self.executable, *arguments, env=self.env | (env or {}))

    def close(self):
        """End whatever it left running."""

    def converse(self, prompt, *steps):
        """Hold a new conversation, and return the requests that the model received, each as text."""
        self.model.requests.clear()
        self.model.steps.extend(steps)
        done = self.run(*self.arguments(prompt))
        assert not self.model.steps, f"the script was cut short:\n{done.stdout}\n{done.stderr}"
        return [json.dumps(request, ensure_ascii=False) for request in self.model.requests]


class ClaudeCode(Assistant):
    name, variable = "claude-code", "SLM_TEST_CLAUDE_CODE"

    def set_up(self):
        self.box.save(".claude/settings.json", '{"permissions": {"allow": ["Write", "Bash"]}}\n')
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_TMPDIR": self.box.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def arguments(self, prompt):
        return ["--print", prompt]

    def write(self, name, text):
        return ToolCall("Write", {"file_path": str(self.box.project / name), "content": text})

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def ours(self, tool, **arguments):
        return ToolCall(f"mcp__slm__{tool}", arguments)


CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}
notice.model_migrations = {{ "gpt-5.5" = "gpt-6-sol" }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
"""


class Codex(Assistant):
    name, variable = "codex", "SLM_TEST_CODEX"

    def set_up(self):
        self.box.save(".codex/config.toml", CODEX_CONFIG.format(url=self.model.url))
        self.folder, self._windows = self.box.user / ".codex", []
        return {}

    def trust(self):
        """Answer beforehand what a window would ask about the project and the hooks."""
        tables = [f'[projects.{json.dumps(str(self.box.project))}]\ntrust_level = "trusted"']
        tables += [
            f'[hooks.state.{json.dumps(key)}]\ntrusted_hash = "{digest}"'
            for key, digest in hook_hashes(self).items()
        ]
        with (self.folder / "config.toml").open("a", encoding="utf-8") as config:
            config.write("".join(f"\n{table}\n" for table in tables))

    def window(self, *arguments, env=None):
        self._windows.append(Window(self, arguments, env or {}))
        return self._windows[-1]

    def turns(self):
        """How many turns each conversation has completed."""
        transcripts = self.folder.glob("sessions/**/*.jsonl")
        return Counter({path.stem[-36:]: path.read_bytes().count(b'"task_complete"') for path in transcripts})

    def servers(self):
        return [process for process in self._processes() if "--managed-daemon" in process.info["cmdline"]]

    def _processes(self):
        """Those started in this test's home folder: the server and its updater detach themselves."""
        named = [
            p for p in psutil.process_iter(["name", "cmdline"]) if (p.info["name"] or "").startswith("codex")
        ]
        return [
            p for p in named if (p.as_dict(["environ"])["environ"] or {}).get("HOME") == str(self.box.user)
        ]

    def close(self):
        for window in self._windows:
            window.close()

        def none_left():
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in (left := self._processes()):
                    process.kill()  # given time to leave, a server would run hooks and so start the daemon
                return not left

        eventually(none_left)
        shutil.rmtree(self.folder / "packages", ignore_errors=True)  # the server's 400 MB copy of Codex

    def arguments(self, prompt):
        # The flag stands in for the user's trusting the hooks with /hooks, which needs a terminal.
        return ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", prompt]

    def write(self, name, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return ToolCall("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n{added}*** End Patch\n")

    def shell(self, command):
        return ToolCall("exec_command", {"cmd": command})

    def ours(self, tool, **arguments):
        return ToolCall(tool, arguments, namespace="mcp__slm")


class Gemini(Assistant):
    name, variable = "gemini", "SLM_TEST_GEMINI"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.box.save(".gemini/settings.json", json.dumps(settings, indent=2))
        self.box.save(".gemini/trustedFolders.json", json.dumps({str(self.box.project): "TRUST_FOLDER"}))
        rule = 'toolName = ["write_file", "run_shell_command"]\ndecision = "allow"\npriority = 100\n'
        self.box.save(".gemini/policies/mine.toml", f"[[rule]]\n{rule}")
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "scripted"}

    def arguments(self, prompt):
        return ["--model", "gemini-2.5-flash", "--prompt", prompt]

    def write(self, name, text):
        return ToolCall("write_file", {"file_path": name, "content": text})

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def ours(self, tool, **arguments):
        return ToolCall(f"mcp_slm_{tool}", arguments)
