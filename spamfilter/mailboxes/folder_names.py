"""What folders are called: in lower case, with spaces for hyphens and underscores."""

_SPAM = """
    spam, spams, junk, junk mail, junkmail, junk e mail, junk email, bulk, bulk mail, spam mail,
    spambox, is spam, learn spam, train spam, missed spam, caught spam, caughtspam, confirmed spam,
    spamverdacht, unerwünscht, courrier indésirable, indésirables, éléments indésirables,
    pourriel, pourriels, correo no deseado, no deseado, correo basura, posta indesiderata,
    indesiderata, lixo eletrônico, lixo eletrónico, lixo electrónico, ongewenste e mail, ongewenst,
    skräppost, søppelpost, uønsket e post, uønsket mail, uønsket post, roskaposti,
    wiadomości śmieci, niechciane, nevyžádaná pošta, nevyžiadaná pošta, levélszemét,
    e mail nedorit, önemsiz e posta, gereksiz, istenmeyen, спам, нежелательная почта,
    небажана пошта, ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, דואר זבל, ספאם,
    البريد العشوائي, الرسائل غير المرغوب فيها, email sampah, surat sampah, mel remeh, thư rác,
    จดหมายขยะ, อีเมลขยะ, สแปม, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸, 스팸함, 스팸편지함, 정크 메일
"""
_HAM = """
    ham, hams, easy ham, hard ham, is ham, learn ham, train ham, not spam, notspam, non spam,
    nonspam, no spam, nospam, not junk, notjunk, non junk, nonjunk, false positive,
    false positives, kein spam, bukan spam, не спам
"""
_TRASH = """
    trash, bin, deleted, deleted items, deleted messages, recycle bin, wastebasket, expunged,
    papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés,
    papelera, elementos eliminados, cestino, posta eliminata, lixeira, lixo, itens excluídos,
    itens eliminados, prullenbak, verwijderde items, papperskorg, papperskorgen, borttaget,
    papirkurv, slettet post, slettede elementer, roskakori, poistetut, kosz, elementy usunięte,
    koš, odstraněná pošta, kuka, törölt elemek, çöp kutusu, silinmiş öğeler, корзина, удаленные,
    удалённые, кошик, κάδος απορριμμάτων, אשפה, المهملات, sampah, tong sampah, kotak sampah,
    item terhapus, thùng rác, ถังขยะ, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件,
    垃圾桶, 垃圾箱, 휴지통
"""
_SENT = """
    sent, sent items, sent mail, sent messages, gesendet, gesendete elemente, gesendete objekte,
    envoyés, éléments envoyés, messages envoyés, enviados, enviadas, elementos enviados,
    itens enviados, e mails enviados, inviata, inviati, posta inviata, verzonden, verzonden items,
    verzonden berichten, skickat, sendt, sendt post, sendte elementer, lähetetyt, wysłane,
    elementy wysłane, odeslané, odeslaná pošta, elküldött elemek, gönderilmiş öğeler,
    gönderilmiş postalar, отправленные, надіслані, απεσταλμένα, terkirim, surat terkirim,
    email terkirim, pesan terkirim, item terkirim, đã gửi, thư đã gửi, ส่งแล้ว, 送信済み,
    送信済みメール, 送信済みアイテム, 已发送, 已发送邮件, 寄件備份, 보낸편지함, 보낸 편지함
"""
_DRAFTS = """
    drafts, draft, postponed, entwürfe, brouillons, borradores, bozze, rascunhos, concepten,
    utkast, kladder, luonnokset, wersje robocze, kopie robocze, koncepty, piszkozatok, taslaklar,
    черновики, чернетки, πρόχειρα, טיוטות, المسودات, draf, konsep, thư nháp, 下書き, 草稿,
    草稿箱, 임시보관함, outbox, unsent messages, postausgang, boîte d'envoi, bandeja de salida,
    posta in uscita, caixa de saída, postvak uit, исходящие, kotak keluar, 送信トレイ, 发件箱,
    templates, vorlagen, modèles, plantillas, modelli, modelos, sjablonen, шаблоны, templat
"""
_INBOX = """
    inbox, posteingang, boîte de réception, bandeja de entrada, posta in arrivo,
    caixa de entrada, postvak in, входящие, kotak masuk, 受信トレイ, 收件箱, 받은편지함
"""
_ALL = "all mail"

ROLES = {
    name.strip().casefold(): role
    for role, names in [
        ("junk", _SPAM),
        ("ham", _HAM),
        ("trash", _TRASH),
        ("sent", _SENT),
        ("drafts", _DRAFTS),
        ("inbox", _INBOX),
        ("all", _ALL),
    ]
    for name in names.split(",")
}
