"""Words that hint at a secret nearby, in many languages. They only say where to look."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

Span = tuple[int, int]
MASK = "[redacted]"

Kind = Literal["password", "abbreviation", "key", "login"]

# A stem counts anywhere in a word, as in PGPASSWORD or Datenbankpasswort. With "=" it must be the whole word.
# An underscore stands for a space.
_STEMS: dict[Kind, str] = {
    "password": """
        passw passphrase passcode passkey pasword passord =passe kennwort wachtwoord wagwoord contrasen
        contrasinal senha losenord adgangskode kodeord salasan haslo =heslo =hesla =heslem =geslo lozink
        jelsz parol parool sifre pasahitz cyfrinair pasvort =sandi =sandinya =laluan =khau matkhau nenosiri
        =mima =mdp mnemonic wallet_seed =phrase =clave
        contraseñ lösenord lykilorð hasło hasła hasłem slaptažod şifre šifra
        fjalëkalim khẩu парол лозинк κωδικ συνθηματικ סיסמ ססמ المرور =السر
        =مرور رمز گذرواژه پسورد پاسورڈ =ورڈ पासवर्ड পাসওয়ার্ড கடவுச்சொல்
        పాస్వర్డ్ პაროლ գաղտնաբառ รหัส 密码 密碼 口令 暗号 助记词 パスワード パスフレーズ 暗証 合言葉
        비밀번호 비번 암호 패스워드
        """,
    "abbreviation": """
        =pass pwd =pw =pswd =psw =pword =psk =pin door_code backup_code unlock_code access_code
        recovery_code =otp =totp =creds identified_by identified_with dbpass sqlpass rootpw bindpw storepass
        keypass sshpass requirepass pgpass userpass adminpass rootpass =passin =passout masterauth
        =community securestring keystore
        =パス =пин
        """,
    "key": """
        secret token =key =keys apikey authkey accesskey appkey privatekey appid sharedkey masterkey
        licensekey credential =cred =auth authoriz authentica bearer =salt =pepper =seed =pat =sas hmac =jwt fernet
        license_key licence_key =cookie =sk geheim zugangsdaten =clef jeton identifiants =llave =chave
        segredo credencia chiave segreto credenziali sleutel nyckel =avain klucz sekret kulcs anahtar =cheie
        kunci rahasia
        schlüssel =clé nøgle nøkkel klíč khóa ключ токен секрет κλειδ מפתח
        مفتاح کلید कुंजी टोकन 密钥 密鑰 秘钥 私钥 金鑰 令牌 凭证 授权码 キー トークン シークレット 鍵 토큰 시크릿
        키
        """,
    "login": """
        login logon signin log_in sign_in =admin =root =user username =wifi wlan =ssid =account sqlplus
        mysql =pdo =connect getconnection =unlock =license =api =sudo =ssh decrypt ldap anmeld benutzer
        zugang usuario utilisateur utente
        usuário логин 账号 帐号 帳號 登录 用户名 ログイン 계정 아이디 로그인
        """,
}
_WHOLE = {stem[1:]: kind for kind, stems in _STEMS.items() for stem in stems.split() if stem[0] == "="}
_PARTS = {
    stem.replace("_", " "): kind for kind, stems in _STEMS.items() for stem in stems.split() if stem[0] != "="
}


class Cue(NamedTuple):
    kind: Kind
    start: int
    end: int


def cues(text: str) -> Iterator[Cue]:
    """The hinting words in `text`, in order."""
    # The dotted capital I is the one letter whose lower case is longer.
    lowered = text.replace("İ", "I").lower()
    stems, position = _stems(text.isascii()), 0
    while found := stems.search(lowered, position):
        start, position = found.span()
        if kind := _PARTS.get(found[0]):
            yield Cue(kind, start, position)
        elif _is_word_edge(text, start) and _is_word_edge(text, position):
            yield Cue(_WHOLE[found[0]], start, position)
        else:
            position = start + 1


def _is_word_edge(text: str, at: int) -> bool:
    """Whether a word ends or begins at `at`, as one does twice in `dbPassNew`."""
    pair = text[at - 1 : at + 1] if at else ""
    if len(pair) < 2 or not pair.isalpha() or max(pair) >= "\u0e00":
        return True
    return pair[1].isupper() and (pair[0].islower() or text[at + 1 : at + 2].islower())


@cache
def _stems(only_ascii: bool) -> re.Pattern[str]:
    return re.compile(_trie(sorted(stem for stem in (*_WHOLE, *_PARTS) if stem.isascii() or not only_ascii)))


def _trie(words: list[str]) -> str:
    """A pattern for the longest of the sorted `words`. Sharing prefixes makes it several times faster."""
    branches = [
        letter + _trie([word[1:] for word in group])
        for letter, group in groupby(filter(None, words), key=lambda word: word[0])
    ]
    if not branches:
        return ""
    return f"(?:{'|'.join(branches)})" + ("?" if "" in words else "")
