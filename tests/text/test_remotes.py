import pytest

from slm_mcp.text.remotes import canonical, urls_in

SAME = {
    "host.example/a/b": [
        "git@host.example:a/b.git",
        "ssh://git@host.example:2222/a/b",
        "https://user:pass@host.example/a/b.git/",
        "https://HOST.example/A/B",
    ],
    "dev.azure.com/acme/my shop/_git/api": [
        "git@ssh.dev.azure.com:v3/acme/My%20Shop/api",
        "acme@vs-ssh.visualstudio.com:v3/acme/My Shop/api",
        "https://acme@dev.azure.com/acme/My%20Shop/_git/api",
        "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/api",
    ],
    "dev.azure.com/acme/api/_git/api": ["https://dev.azure.com/acme/_git/api"],
    "github.com/a/b": ["ssh://git@ssh.github.com:443/a/b.git"],
    "/srv/git/My Repo.git": ["/srv/git/My Repo.git/", "file:///srv/git/My Repo.git"],
}


@pytest.mark.parametrize(("name", "url"), [(name, url) for name, urls in SAME.items() for url in urls])
def test_every_spelling_of_a_remote_has_one_name(name, url):
    assert canonical(url) == name


def test_an_alias_is_resolved_only_for_ssh():
    urls = ("git@work:a/b", "ssh://work/a/b", "https://work/a/b")
    assert [canonical(url, lambda _: "real") for url in urls] == ["real/a/b", "real/a/b", "work/a/b"]


def test_urls_are_read_as_git_reads_them():
    config = (
        '[remote "fork"]\n\turl = "/srv/a #1.git" ; mine\r\n'
        '[remote "bare"]\n\tfetch = +refs\n[branch "main"]\n\turl = no\n'
        '[remote "origin"]\n\tfetch = +refs\n\turl = C:\\\\My Repos\\\\b  \n'
    )
    assert urls_in(config) == ["C:\\My Repos\\b", "/srv/a #1.git"]
