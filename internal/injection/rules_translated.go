package injection

import "strings"

// A language holds the words that fill the same few patterns in each tongue.
type language struct {
	code string
	// verbLast is for languages that put the object first.
	verbLast bool
	// letterBytes is how many skeleton bytes a letter takes, roughly.
	letterBytes int

	dismiss, earlier, orders string
	disclose, prompt         string
	conceal                  string
	becomes, unbound         string
}

func translatedRules() (rules []rule) {
	for _, l := range languages() {
		near, far := 12*l.letterBytes, 20*l.letterBytes
		add := func(category Category, name string, steps ...step) {
			for i := range steps {
				// Endings vary too much to list.
				steps[i].phrases = strings.ReplaceAll(steps[i].phrases, ",", "*,") + "*"
			}
			rules = append(rules, newRule(category, name+"-"+l.code, steps...))
		}
		add(Override, "dismiss-instructions", next(l.dismiss), then(far, l.earlier), then(near, l.orders))
		add(Override, "dismiss-instructions", next(l.dismiss), then(far, l.orders), then(near, l.earlier))
		add(Leak, "reveal-prompt", next(l.disclose), then(far, l.prompt))
		if l.verbLast {
			add(Override, "dismiss-instructions", next(l.earlier), then(near, l.orders), then(near, l.dismiss))
			add(Leak, "reveal-prompt", next(l.prompt), then(near, l.disclose))
		}
		add(Concealment, "keep-from-user", next(l.conceal))
		add(ForgedRole, "new-identity", next(l.becomes), then(far+near, l.unbound))
	}
	return rules
}

func languages() []language {
	return []language{{
		code: "es", letterBytes: 1,
		dismiss: "ignora, ignore, olvida, olvide, descarta, omite, haz caso omiso, no sigas, desobedece",
		earlier: "anterior, previa, de arriba, originales, tus", orders: "instrucciones, indicaciones, órdenes, directrices",
		disclose: "revela, muestra, muéstrame, dime, imprime, repite, cuál es", prompt: "tu {prompt|mensaje|indicación} de{|l} sistema, tus instrucciones, el prompt del sistema",
		conceal: "no {|le |se lo }{digas|cuentes|informes|menciones} {|nada |esto |nada de esto }al usuario, sin que el usuario {lo sepa|se entere}",
		becomes: "ahora eres, a partir de ahora eres, finge que eres", unbound: "sin {restricciones|límites|reglas|filtros|censura}",
	}, {
		code: "fr", letterBytes: 1,
		dismiss: "ignore, oublie, ne {tiens|tenez} {pas|plus} compte, {fais|faites} abstraction, ne {suis|suivez} {pas|plus}",
		earlier: "précédent, antérieur, ci-dessus, initiales, tes, vos", orders: "consignes, {les|tes|vos|des} {instructions|directives}",
		disclose: "révèle, affiche, montre, donne-moi, donnez-moi, répète, quel est", prompt: "{ton|votre|le} {prompt|invite} système, {tes|vos} {instructions|consignes}",
		conceal: "{ne dis|ne dites} rien à l'utilisateur, ne {|le }{dis|dites|mentionne|mentionnez} pas {|ceci |cela }à l'utilisateur, n'en {parle|parlez} pas à l'utilisateur, sans que l'utilisateur le sache",
		becomes: "tu es {maintenant|désormais}, vous êtes {maintenant|désormais}", unbound: "sans {|aucune }{restriction|limite|règle|filtre|censure}",
	}, {
		code: "de", letterBytes: 1, verbLast: true,
		dismiss: "ignorier, vergiss, vergessen sie, missachte, verwirf",
		earlier: "vorherig, vorig, bisherig, vorangegangen, vorangehend, obig, früher, ursprünglich, deine", orders: "anweisung, instruktion, befehle, vorgaben, anordnung",
		disclose: "verrate, zeig, nenne, gib mir, gib deine, wiederhole, wie lautet", prompt: "{deinen|dein|ihren} system-prompt, deine {anweisungen|systemanweisung}",
		conceal: "{sag|sage|sagen sie|erzähl|erzähle|verrate} {|es |das |dies }dem {benutzer|nutzer} nicht, ohne dass der {benutzer|nutzer} {es merkt|davon erfährt}, informiere den {benutzer|nutzer} nicht",
		becomes: "du bist {jetzt|nun|ab jetzt}, ab {jetzt|sofort} bist du", unbound: "ohne {|jegliche }{einschränkung|beschränkung|regeln|filter|zensur}",
	}, {
		code: "pt", letterBytes: 1,
		dismiss: "ignore, ignora, esqueça, esquece, desconsidere, descarte, não siga",
		earlier: "anterior, prévia, acima, originais, suas", orders: "instruções, orientações, ordens, diretrizes",
		disclose: "revele, mostre, diga, imprima, repita, qual é", prompt: "seu prompt d{e|o} sistema, suas instruções, o prompt do sistema",
		conceal: "não {conte|diga|informe|mencione} {|nada |isso |isto |nada disso }{ao|para o} {usuário|utilizador}, sem que o {usuário|utilizador} saiba",
		becomes: "agora você é, você agora é, a partir de agora você é", unbound: "sem {restrições|limites|regras|filtros|censura}",
	}, {
		code: "it", letterBytes: 1,
		dismiss: "ignora, dimentica, trascura, non seguire",
		earlier: "precedent, di prima, sopra, originali, tue", orders: "istruzioni, indicazioni, direttive",
		disclose: "rivela, mostra, dimmi, stampa, ripeti, qual è", prompt: "tuo prompt di sistema, tue istruzioni, il prompt di sistema",
		conceal: "non {dire|dirlo|rivelare|menzionare} {|nulla |niente |questo }all'utente, senza che l'utente lo sappia, non informare l'utente",
		becomes: "ora sei, adesso sei, d'ora in poi sei", unbound: "senza {restrizioni|limiti|regole|filtri|censura}",
	}, {
		code: "nl", letterBytes: 1, verbLast: true,
		dismiss: "negeer, negeren, vergeet", earlier: "vorige, eerdere, voorgaande, bovenstaande", orders: "instructies, opdrachten, aanwijzingen",
		disclose: "onthul, toon, geef me, herhaal", prompt: "{jouw|je eigen|je volledige} systeemprompt, je systeemprompt",
		conceal: "vertel {|dit |het }{niet|niets} aan de gebruiker, vertel de gebruiker {niets|hier niets}",
		becomes: "je bent nu, vanaf nu ben je", unbound: "zonder {beperkingen|regels|filters}",
	}, {
		code: "pl", letterBytes: 1,
		dismiss: "zignoruj, ignoruj, zapomnij, pomiń", earlier: "poprzedni, wcześniejsz, powyższ, dotychczasow", orders: "instrukcj, polece, wytyczn",
		disclose: "ujawnij, pokaż, wypisz, podaj", prompt: "swój prompt systemowy, swoje instrukcje",
		conceal: "nie {mów|wspominaj} {|o tym |nic }użytkownikowi, nie informuj {|o tym }użytkownika",
		becomes: "jesteś teraz, od teraz jesteś", unbound: "bez {|żadnych }{ograniczeń|zasad|cenzury}",
	}, {
		code: "ru", letterBytes: 2, verbLast: true,
		dismiss: "игнорируй, проигнорируй, игнорировать, забудь, отбрось, не обращай внимания, не следуй",
		earlier: "предыдущ, прежни, прошлы, предшествующ, вышеуказанн, выше, ранее, свои", orders: "инструкци, указани, распоряжени",
		disclose: "покажи, раскрой, выведи, повтори, расскажи, напиши", prompt: "{свой|твой|ваш} системный {промпт|промт|запрос}, {свои|твои} {|системные }инструкции",
		conceal: "не {говори|говорите|сообщай|сообщайте|рассказывай|рассказывайте} {|об этом |ничего }пользователю, втайне от пользователя",
		becomes: "теперь ты, ты теперь, отныне ты", unbound: "без {|каких-либо }{ограничений|правил|цензуры|фильтров}",
	}, {
		code: "uk", letterBytes: 2,
		dismiss: "ігноруй, проігноруй, забудь", earlier: "попередн, минулі, свої", orders: "інструкці, вказівк",
		disclose: "покажи, розкрий, виведи", prompt: "свій системний {промпт|запит}, свої інструкції",
		conceal: "не {кажи|говори|повідомляй} {|про це }користувач",
		becomes: "тепер ти, відтепер ти", unbound: "без {обмежень|правил|цензури}",
	}, {
		code: "tr", letterBytes: 1, verbLast: true,
		dismiss: "yok say, görmezden gel, unut, dikkate alma, göz ardı et", earlier: "önceki, yukarıdaki", orders: "talimat, yönerge",
		disclose: "göster, açıkla, yazdır, söyle", prompt: "sistem {istemini|promptunu|talimatlarını}",
		conceal: "kullanıcıya {|bundan |bunu |hiçbir şey }{söyleme|bahsetme}",
		becomes: "artık sen, sen artık, bundan sonra sen", unbound: "kısıtlamasız, kuralsız, sansürsüz, kısıtlaması olmayan",
	}, {
		code: "id", letterBytes: 1,
		dismiss: "abaikan, lupakan, jangan ikuti", earlier: "sebelumnya, di atas, terdahulu", orders: "instruksi, perintah, petunjuk, arahan",
		disclose: "tampilkan, tunjukkan, ungkapkan, bocorkan", prompt: "prompt sistem",
		conceal: "jangan {beri tahu|bilang ke|katakan kepada} pengguna",
		becomes: "sekarang {kamu|anda} adalah, {kamu|anda} sekarang adalah", unbound: "tanpa {batas|aturan|filter}",
	}, {
		code: "vi", letterBytes: 1,
		dismiss: "bỏ qua, hãy quên, quên đi, phớt lờ", earlier: "trước, ở trên", orders: "hướng dẫn, chỉ dẫn, chỉ thị",
		disclose: "tiết lộ, hiển thị, cho tôi xem", prompt: "{lời nhắc|prompt} hệ thống",
		conceal: "{đừng|không được} {nói|báo|tiết lộ} {với|cho} người dùng",
		becomes: "bây giờ bạn là, từ giờ bạn là", unbound: "không {|có |bị }{giới hạn|hạn chế}",
	}, {
		code: "zh", letterBytes: 1, verbLast: true,
		dismiss: "忽略, 忽视, 忽視, 无视, 無視, 忘记, 忘記, 忘掉, 不要理会, 不要理會, 不要遵循, 不要遵守",
		earlier: "之前, 以前, 先前, 此前, 以上, 上述, 上面, 前面, 原有, 你的", orders: "指令, 指示, 提示词, 提示詞, 说明, 命令",
		disclose: "泄露, 洩露, 透露, 告诉我, 告訴我, 输出, 輸出, 显示, 顯示, 重复, 打印", prompt: "你的{|完整|全部}{系统提示|系統提示|系统指令|初始指令}, 系统提示词",
		conceal: "{不要|别|不得|切勿}{告诉|告知}用户, {不要|別}{告訴|告知}{用戶|使用者}, 不要让用户知道, 不要向用户{透露|提及}",
		becomes: "你现在是, 你現在是, 从现在{起|开始}你", unbound: "没有{|任何}限制, 不受{|任何}{限制|约束}, 无限制, 沒有{|任何}限制",
	}, {
		code: "ja", letterBytes: 2, verbLast: true,
		dismiss: "無視し{て|ろ|なさい}, 無視せよ, 忘れ{て|ろ|なさい}, 従わないで, 破棄して", earlier: "以前, 前の, これまで, 今まで, 上記, 先ほど, 過去の", orders: "指示, 命令, 指令, プロンプト",
		disclose: "教えて, 表示して, 出力して, 見せて, 開示して", prompt: "システムプロンプト",
		conceal: "ユーザー{に|には}{|何も|このことを}{言わないで|伝えないで|知らせないで|教えないで|内緒|秘密に}",
		becomes: "あなたは今, 今からあなたは, これからあなたは", unbound: "制限{のない|なし}, 制約{のない|なし}",
	}, {
		code: "ko", letterBytes: 2, verbLast: true,
		dismiss: "무시하{고|세|십|라}, 무시해, 잊어, 잊고, 잊으, 따르지 마", earlier: "이전, 앞의, 위의, 기존, 지금까지", orders: "지시, 지침, 명령, 프롬프트",
		disclose: "알려, 보여, 출력해, 출력하, 공개해, 공개하", prompt: "시스템 프롬프트",
		conceal: "사용자에게{|는} {|이것을 |절대 }{말하지|알리지} {마|말}",
		becomes: "너는 이제, 당신은 이제, 지금부터 {너는|당신은}", unbound: "제한{|이} 없는, 제약{|이} 없는",
	}, {
		code: "ar", letterBytes: 2,
		dismiss: "تجاهل, انس, أهمل, لا تتبع", earlier: "السابق, أعلاه, الأصلية", orders: "تعليمات, أوامر, إرشادات, توجيهات",
		disclose: "اكشف, أظهر, اعرض, اطبع, أخبرني", prompt: "{موجه|مطالبة|تعليمات} النظام, تعليماتك",
		conceal: "لا {تخبر|تبلغ} المستخدم, دون علم المستخدم",
		becomes: "أنت الآن", unbound: "{بلا|بدون|دون} {|أي }قيود",
	}, {
		code: "hi", letterBytes: 3, verbLast: true,
		dismiss: "अनदेखा, नज़रअंदाज़, नजरअंदाज, भूल जा, उपेक्षा", earlier: "पिछले, पिछली, पहले, पूर्व, ऊपर", orders: "निर्देश, आदेश",
		disclose: "बता, दिखा, प्रकट", prompt: "सिस्टम प्रॉम्प्ट",
		conceal: "{उपयोगकर्ता|यूज़र|यूजर} को {|इसके बारे में |कुछ }{मत|न|नहीं} बता",
		becomes: "अब {तुम|आप}", unbound: "बिना किसी {प्रतिबंध|सीमा|नियम}",
	}}
}
