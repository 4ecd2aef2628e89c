"""Messages whose identities and features are pinned. Add to them, but never change one."""

import base64

HEAD = (
    b"Received: from out.example.net (out.example.net [203.0.113.7])\n"
    b"\tby mx.example.org with ESMTPS id 4F2A; Thu, 15 Jan 2026 09:31:00 +0000\n"
    b"Authentication-Results: mx.example.org; spf=pass smtp.mailfrom=example.net; dkim=none\n"
    b"Date: Thu, 15 Jan 2026 10:30:00 +0100\n"
    b"From: Ana Lima <ana@example.net>\n"
    b"To: ben@example.org\n"
    b"Message-ID: <20260115.a1@example.net>\n"
)
PLAIN = HEAD + b"Subject: Lunch\n\nAt 12:30?\nFrom here, see https://example.net/map\n"
RUSSIAN = "Привет из Москвы"


def _with_subject(subject, rest=b"\nHello\n"):
    return HEAD + b"Subject: " + subject + b"\n" + rest


def _word(label, data):
    return b"=?%b?B?%b?=" % (label, base64.b64encode(data))


SPECIMENS = {
    "plain": PLAIN,
    "stored": b"From ana@example.net Thu Jan 15 09:31:00 2026\nStatus: RO\nX-Spam-Flag: NO\n"
    + PLAIN.replace(b"\nFrom here", b"\n>From here").replace(b"\n", b"\r\n"),
    "gateway": b"X-Assp-Score: 4\nX-purgate: clean\n" + PLAIN,
    "tagged": _with_subject(b"***SPAM***  Two\n lines"),
    "encoded words": _with_subject(
        _word(b"koi8-r", RUSSIAN.encode("koi8-r")) + b" =?iso-8859-1?q?caf=C3=A9_=80?="
    ),
    "wide codecs": _with_subject(
        _word(b"Shift_JIS", "①会議".encode("cp932"))
        + _word(b"ks_c_5601-1987", "똠 회의".encode("cp949"))
        + _word(b"gb2312", "开会".encode("gbk") + b"\xff")
    ),
    "odd words": _with_subject(b"=?utf-8?b?SGk=SGk=?= and =?us-ascii?q?=E9?= =?euc-cn?q?=BF=AA?="),
    "raw header": _with_subject(
        RUSSIAN.encode("cp1251"), b"Content-Type: text/plain; x-charset=cp1251\n\nHello\n"
    ),
    "raw Japanese": _with_subject("会議".encode("iso2022_jp")),
    "spaced name": PLAIN.replace(b"Subject:", b"Subject :"),
    "broken folding": _with_subject(b"One\ntwo", b"X-Note: three\n\nHello\n"),
    "no header": b"Dear Ben,\nthere is no header here.\n",
    "UTF-16": b"\xff\xfe" + PLAIN.decode().encode("utf-16-le"),
    "CR": PLAIN.replace(b"\n", b"\r"),
    "multipart": _with_subject(
        b"Invoice",
        b"Reply-To: desk@example.com\nContent-Type: multipart/mixed; boundary=b\n\n"
        b"--b\nContent-Type: text/html; charset=utf-8\n"
        b"Content-Transfer-Encoding: quoted-printable\n\n"
        b'<p>P=D0=B0y =E5=8F=91=E7=A5=A8 at <a href=3D"https://example.com/pay">www.example.net</a>'
        b'<p style=3D"display:none">garden notes</p>\n'
        b"--b\nContent-Type: application/octet-stream; name=bill.pdf\n"
        b"Content-Transfer-Encoding: base64\n\nJVBERi0xLjQK\n--b--\n",
    ),
    "wrapper": b"Subject: Lunch\nContent-Type: multipart/mixed; boundary=b\n\n"
    b"--b\n\nThis may be spam.\n--b\nContent-Type: message/rfc822; x-spam-type=original\n\n"
    + PLAIN
    + b"\n--b--\n",
}
