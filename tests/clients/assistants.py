"""The real assistants, each set up to talk to the scripted model and to nothing else."""

import json
import os

import pytest

from tests.clients.scripted_model import ToolCall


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

    def run(self, *arguments):
        return self.box.execute(self.executable, *arguments, env=self.env)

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
features = {{ plugins = false, apps = false, daemon_auto_start = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
"""


class Codex(Assistant):
    name, variable = "codex", "SLM_TEST_CODEX"

    def set_up(self):
        self.box.save(".codex/config.toml", CODEX_CONFIG.format(url=self.model.url))
        return {}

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
