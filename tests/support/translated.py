"""The sample's articles in German and Japanese, and questions for them. All are model-written."""

GERMAN = {
    "export-bookings.md": (
        "Buchungen exportieren",
        "Um Ihre Buchungen zu exportieren, öffnen Sie Berichte, wählen einen Zeitraum und klicken auf CSV exportieren. "
        "Die Datei lässt sich in Excel oder jeder anderen Tabellenkalkulation öffnen. Nur Inhaber und Manager dürfen "
        "exportieren.",
    ),
    "invite-staff.md": (
        "Kollegen einladen",
        "Um einen Kollegen zu Ihrem Team hinzuzufügen, öffnen Sie die Einstellungen, wählen Team und klicken auf "
        "Einladen. Geben Sie die E-Mail-Adresse ein und wählen Sie eine Rolle. Die Einladung gilt 7 Tage.",
    ),
    "invoices.md": (
        "Rechnungen und Abbuchungen",
        "Ihre Karte wird am Ersten jedes Monats belastet. Alle Rechnungen stehen in den Einstellungen unter "
        "Abrechnung. Wurde doppelt abgebucht, prüft die Buchhaltung beide Abbuchungen anhand Ihrer Rechnung.",
    ),
    "opening-hours.md": (
        "Öffnungszeiten und Feiertage",
        "Kunden können nur innerhalb Ihrer Öffnungszeiten buchen. Sie legen diese in den Einstellungen unter "
        "Öffnungszeiten fest. Um an einem Feiertag zu schließen, klicken Sie dort auf Schließung hinzufügen.",
    ),
    "reminders.md": (
        "Terminerinnerungen",
        "Fernleaf erinnert Ihre Kunden 24 Stunden vor einem Termin per E-Mail. Um den Zeitpunkt zu ändern, öffnen Sie "
        "die Einstellungen, wählen Erinnerungen und stellen 1 bis 72 Stunden ein.",
    ),
    "reset-password.md": (
        "Passwort zurücksetzen",
        "Wenn Sie Ihr Passwort vergessen haben, klicken Sie auf der Anmeldeseite auf Passwort vergessen und geben Ihre "
        "E-Mail-Adresse ein. Wir senden Ihnen einen Link, der 30 Minuten gilt. Sehen Sie auch im Spam-Ordner nach.",
    ),
}
JAPANESE = {
    "export-bookings.md": (
        "予約のエクスポート",
        "予約をエクスポートするには、レポートを開き、期間を選んで「CSVをエクスポート」をクリックします。"
        "ファイルはExcelなどの表計算ソフトで開けます。エクスポートできるのはオーナーと管理者だけです。",
    ),
    "invite-staff.md": (
        "同僚を招待する",
        "同僚をチームに追加するには、設定を開き、チームを選んで「招待」をクリックします。"
        "メールアドレスを入力し、役割を選びます。招待は7日間有効です。",
    ),
    "invoices.md": (
        "請求書と料金",
        "カードへの請求は毎月1日に行われます。請求書はすべて設定の「請求」にあります。"
        "二重に請求された場合は、経理チームが請求書と照合します。",
    ),
    "opening-hours.md": (
        "営業時間と休業日",
        "お客様が予約できるのは営業時間内だけです。営業時間は設定の「営業時間」で変更します。"
        "祝日に休業するには、同じページで「休業を追加」をクリックして日付を選びます。",
    ),
    "reminders.md": (
        "予約のリマインダー",
        "Fernleafは予約の24時間前にお客様へメールでお知らせします。"
        "時間を変更するには、設定を開き、リマインダーを選んで1時間前から72時間前の間で指定します。",
    ),
    "reset-password.md": (
        "パスワードの再設定",
        "パスワードを忘れた場合は、ログイン画面で「パスワードを忘れた」をクリックし、メールアドレスを入力します。"
        "再設定用のリンクは30分間有効です。届かない場合は迷惑メールフォルダを確認してください。",
    ),
}
# For each article in the order above, and then three that none answers.
QUESTIONS = {
    "en": [
        "How do I get all my bookings into a spreadsheet?",
        "We have hired someone. How can I add her to the team?",
        "Where do I find last month's invoice?",
        "How do I close the shop for the Easter holidays?",
        "Can the reminder go out two days before the appointment?",
        "I forgot my password and cannot sign in.",
        "Does Fernleaf work with the smart locks on our doors?",
        "Can I sell gift vouchers on the booking page?",
        "How do I change the logo that my clients see?",
    ],
    "de": [
        "Wie bekomme ich alle meine Buchungen in eine Excel-Tabelle?",
        "Wir haben eine neue Mitarbeiterin. Wie kann ich sie zum Team hinzufügen?",
        "Wo finde ich die Rechnung vom letzten Monat?",
        "Wie kann ich den Laden über die Osterfeiertage schließen?",
        "Kann die Erinnerung schon zwei Tage vor dem Termin verschickt werden?",
        "Ich habe mein Passwort vergessen und kann mich nicht anmelden.",
        "Funktioniert Fernleaf mit den elektronischen Schlössern an unseren Türen?",
        "Kann ich auf der Buchungsseite auch Gutscheine verkaufen?",
        "Wie ändere ich das Logo, das meine Kunden sehen?",
    ],
    "ja": [
        "すべての予約を表計算ソフトに書き出すにはどうすればいいですか。",
        "新しいスタッフを採用しました。チームに追加する方法を教えてください。",
        "先月の請求書はどこで見られますか。",
        "年末年始に店を休業にしたいのですが、どう設定しますか。",
        "リマインダーを予約の二日前に送ることはできますか。",
        "パスワードを忘れてしまい、ログインできません。",
        "Fernleafはドアのスマートロックと連携できますか。",
        "予約ページでギフト券を販売できますか。",
        "お客様に表示されるロゴを変更するにはどうすればいいですか。",
    ],
}


def write_articles(folder, articles, prefix=""):
    folder.mkdir(parents=True, exist_ok=True)
    for name, (title, text) in articles.items():
        (folder / f"{prefix}{name}").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
    return folder
