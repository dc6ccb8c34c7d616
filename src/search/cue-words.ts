/**
 * Words that hint at a sentence's purpose. They only add to what its position in the conversation shows, so a language
 * that is missing here still gets a digest. They are lowercase and separated by `|`, and `*` matches any ending.
 */
export interface CueWords {
  /** The sentence applies from now on. */
  readonly lasting: string;
  /**
   * The sentence applies every time, or forbids something. Complaints use these words too, so English also has `order`.
   */
  readonly rule: string;
  /** What the speaker likes, dislikes or cannot have. */
  readonly preference: string;
  /** The first person. */
  readonly self: string;
  readonly reason: string;
  /** The sentence takes something back, or changes it. */
  readonly correction: string;
  /** Yes and no. */
  readonly assent: string;
  /** The speaker asks to continue. */
  readonly resume: string;
}

export const CUE_WORDS: Readonly<Record<string, CueWords>> = {
  english: {
    lasting:
      "from now on|from here on|from this point|from today on|going forward|moving forward|in future|henceforth|until further notice|until i say|as a rule|for the rest of|at all times|under no circumstances",
    rule: "every time|each time|whenever",
    preference:
      "allerg*|intoleran*|aversion|phobia|my preference|my favorite|my favourite|call me|i'd rather|i would rather",
    self: "i|my|mine|myself|our",
    reason:
      "because|since|so that|due to|caused by|cause|causes|reason|which means|that means|that's why|this is why|therefore|otherwise|to avoid|in order to|instead|rather than|turns out|turned out|ruled out|decided|recommend*|trade-off|tradeoff",
    correction:
      "actually|instead|scratch that|scratch|never mind|no longer|anymore|any more|i meant|correction|i was wrong|i misread|not it|not the cause|red herring|back to|my mistake|changed my mind|on second thought*|forget|disregard|moved|changed|switch to|switched|switching|revert*|undo|cancel*|make that|after all|postponed|rescheduled",
    assent:
      "yes|yeah|yep|yup|ok|okay|sure|noted|understood|got it|will do|i will|i won't|of course|perfect|alright|no|nope|agreed|approved|lgtm|sounds good|go ahead|do it|do that|do this|let's do",
    resume:
      "continue|unfinished|not finished|not done yet|don't stop|do not stop|go on|carry on|keep going|keep working|proceed|resume|try again",
  },
  german: {
    lasting: "ab jetzt|ab sofort|von nun an|von jetzt an|künftig|zukünftig|in zukunft|bis auf weiteres",
    rule: "jedes mal|immer|niemals|nie wieder|bitte nie|stets|auf keinen fall|bitte nicht|bitte kein*",
    preference: "ich bevorzuge|ich mag|ich hasse|ich vermeide|ungern|lieber|am liebsten|vertrage",
    self: "ich|mein*|mich|unser*",
    reason: "weil|denn|deshalb|daher|damit|wegen|ursache|grund|anstatt|sonst",
    correction: "eigentlich|stattdessen|doch nicht|nicht mehr|vergiss|korrektur|ich meinte|umgezogen|geändert",
    assent: "ja|nein|verstanden|alles klar|in ordnung|gerne|einverstanden|mach das",
    resume: "weiter|weitermachen|fortfahren|fahre fort",
  },
  dutch: {
    lasting: "vanaf nu|voortaan",
    rule: "elke keer|altijd|nooit",
    preference: "liever|ik hou van|ik hou niet|ik haat|voorkeur",
    self: "ik|mijn|mij|onze",
    reason: "omdat|daarom|zodat|doordat|oorzaak",
    correction: "eigenlijk|in plaats|niet meer|verhuisd|vergeet",
    assent: "nee|akkoord|prima",
    resume: "ga door|ga verder|doorgaan",
  },
  french: {
    lasting: "désormais|dorénavant|à partir de maintenant|à l'avenir",
    rule: "chaque fois|toujours|jamais|surtout pas",
    preference: "je préfère|je déteste|je n'aime pas|j'évite",
    self: "je|j'*|mon|mes|moi|notre",
    reason: "parce que|parce qu'*|puisque|afin de|à cause|donc|au lieu|sinon",
    correction: "en fait|plutôt|finalement|oublie*|déménagé|changé",
    assent: "oui|compris|entendu|d'accord|vas-y",
    resume: "continuez|poursuis|poursuivez",
  },
  spanish: {
    lasting: "a partir de ahora|de ahora en adelante|desde ahora|en adelante",
    rule: "cada vez que|siempre|nunca|jamás",
    preference: "prefiero|me gusta*|odio|evito|alérgic*|alergia*|no puedo comer*",
    self: "yo|mi|mis|me he|soy|estoy|tengo|vivo|me llamo|quiero|necesito|nuestr*",
    reason: "porque|ya que|debido a|por eso|para que|causa|en lugar de|en vez de",
    correction: "en realidad|ya no|olvida*|mudado|cambiado|quise decir",
    assent: "sí|vale|entendido|de acuerdo|adelante|hazlo",
    resume: "continúa|continua|sigue|continuar",
  },
  portuguese: {
    lasting: "a partir de agora|de agora em diante|daqui para a frente|daqui em diante",
    rule: "sempre|jamais",
    preference: "prefiro|gosto|odeio|detesto",
    self: "meu|meus|minha|minhas|sou|estou|tenho|moro|nosso|nossa",
    reason: "pois|devido a|por isso|em vez de",
    correction: "na verdade|já não|esqueça|esquece|mudei",
    assent: "sim|não|pode ser",
    resume: "prossiga",
  },
  italian: {
    lasting: "d'ora in poi|da ora in poi|d'ora in avanti",
    rule: "ogni volta|non usare|non fare",
    preference: "preferisco|mi piace*|detesto",
    self: "mio|mia|miei|mi chiamo|abito|ho|voglio|nostro|nostra",
    reason: "perché|poiché|quindi|invece di|altrimenti",
    correction: "in realtà|invece|anzi|dimentica|trasferit*|cambiato",
    assent: "sì|va bene|d'accordo",
    resume: "prosegui|vai avanti",
  },
  romanian: {
    lasting: "de acum",
    rule: "de fiecare dată|întotdeauna|mereu|niciodată",
    preference: "îmi place|urăsc|alergi*",
    self: "mea|mei|mele|m-am|îmi|locuiesc|vreau",
    reason: "pentru că|deoarece|fiindcă|din cauza|în loc de",
    correction: "de fapt|nu mai|mutat|schimbat",
    assent: "de acord",
    resume: "continuă",
  },
  polish: {
    lasting: "od teraz|od tej pory",
    rule: "za każdym razem|zawsze|nigdy",
    preference: "wolę|lubię|nienawidzę|uczul*",
    self: "mój|moja|moje|mojej|mnie|jestem|mam|mieszkam|nazywam",
    reason: "ponieważ|dlatego|żeby|z powodu|zamiast",
    correction: "właściwie|już nie|zapomnij|przeprowadzi*|jednak",
    assent: "tak|dobrze|zgoda",
    resume: "kontynuuj|dalej",
  },
  russian: {
    lasting: "с этого момента|отныне|впредь|в дальнейшем|відтепер",
    rule: "каждый раз|всегда|никогда|нельзя|ни в коем случае|завжди|ніколи",
    preference: "предпочитаю|люблю|ненавижу|мне нравится|мне не нравится|аллерги*|алергі*",
    self: "я|меня|мне|мой|моя|моё|мои|моей|моего|мою|наш|наша|мене|мій",
    reason: "потому что|так как|поэтому|из-за|чтобы|причина|вместо|иначе",
    correction: "на самом деле|больше не|забудь*|переехал*|теперь|изменил*",
    assent: "да|нет|понял*|хорошо|ладно|давай",
    resume: "продолжай*|дальше",
  },
  greek: {
    lasting: "από τώρα|από εδώ και|στο εξής",
    rule: "κάθε φορά|πάντα|ποτέ",
    preference: "προτιμώ|μου αρέσ*|μισώ|αλλεργ*",
    self: "εγώ|μου|είμαι|έχω|μένω|θέλω",
    reason: "επειδή|γιατί|διότι|λόγω|αντί",
    correction: "τελικά|ξέχνα|μετακόμισα|άλλαξα|πλέον",
    assent: "ναι|όχι|εντάξει",
    resume: "συνέχισε",
  },
  turkish: {
    lasting: "bundan sonra|bundan böyle|şu andan itibaren",
    rule: "her seferinde|her zaman|asla|daima|hiçbir zaman",
    preference: "tercih ed*|sevmiyorum|sevmem|seviyorum|alerji*",
    self: "benim|bana|beni|adım|istiyorum",
    reason: "çünkü|bu yüzden|nedeniyle|yerine",
    correction: "aslında|artık|unut|taşındım|değişti*",
    assent: "evet|hayır|tamam",
    resume: "devam",
  },
  arabic: {
    lasting: "من الآن",
    rule: "في كل مرة|دائما|أبدا|إياك",
    preference: "أفضل أن|وأفضل|أحب|أكره|حساسية|أتجنب",
    self: "أنا|لدي|عندي|اسمي|أريد|أستطيع|أسكن|أعيش|ابني|ابنتي|زوجي|زوجتي|عنواني",
    reason: "لأن*|بسبب|لذلك|بدلا من",
    correction: "في الواقع|لم أعد|انس|انتقلت|غيرت|أقصد",
    assent: "نعم|حسنا|موافق",
    resume: "تابع|استمر|أكمل",
  },
  hindi: {
    lasting: "अब से|आगे से",
    rule: "हर बार|हमेशा|कभी नहीं|कभी मत|मत",
    preference: "पसंद|नापसंद|एलर्जी",
    self: "मैं|मैंने|मेरा|मेरी|मेरे|मुझे|हमारा",
    reason: "क्योंकि|इसलिए|ताकि|वजह|बजाय",
    correction: "दरअसल|असल में|अब नहीं|भूल जाओ|बदल",
    assent: "हाँ|हां|ठीक है",
    resume: "जारी",
  },
  vietnamese: {
    lasting: "từ giờ|từ bây giờ|từ nay",
    rule: "mỗi khi|luôn|không bao giờ|đừng",
    preference: "tôi thích|không thích|ghét|dị ứng",
    self: "tôi",
    reason: "bởi vì|vì|do đó|thay vì",
    correction: "thực ra|thật ra|đã chuyển|đã đổi",
    assent: "vâng|được|đồng ý",
    resume: "tiếp tục",
  },
  indonesian: {
    lasting: "mulai sekarang",
    rule: "setiap kali|selalu|jangan",
    preference: "lebih suka|tidak suka|benci",
    self: "saya|aku",
    reason: "karena|sehingga|supaya",
    correction: "sebenarnya|tidak lagi|lupakan|pindah",
    assent: "iya|baik|setuju",
    resume: "lanjut*",
  },
  chinese: {
    lasting: "从现在|從現在|从今|從今|今后|今後|以后请|以后都",
    rule: "每次|总是|總是|始终|永远|永遠|不要|务必|一律|禁止",
    preference: "喜欢|喜歡|讨厌|討厭|更愿意|过敏|過敏|不能吃",
    self: "我",
    reason: "因为|因為|所以|由于|原因|为了|而不是|否则",
    correction: "其实|其實|不再|改成|改为|改用|换成|算了|搬家|说错",
    assent: "好的|明白|收到|是的|可以|同意|不用",
    resume: "继续|繼續",
  },
  japanese: {
    lasting: "これからは|これから先|今後|今から",
    rule: "毎回|必ず|常に|いつも|絶対|ないでください|ないで。",
    preference: "好き|嫌い|苦手|アレルギー|食べられ",
    self: "私|僕|俺|わたし|住んで|申します",
    reason: "ため|ので|なぜなら|原因|理由|代わりに",
    correction: "やっぱり|やはり|ではなく|じゃなく|変更|引っ越|訂正",
    assent: "はい|承知|わかりました|いいえ|お願いします|了解",
    resume: "続けて|続行",
  },
  korean: {
    lasting: "앞으로|이제부터|지금부터",
    rule: "매번|항상|절대|반드시|지 마",
    preference: "좋아해|좋아하|좋아합|싫어|선호|알레르기",
    self: "저는|제가|나는|내가|제 이름",
    reason: "때문|왜냐하면|그래서|원인|대신",
    correction: "사실은|아니라|이사했|변경|바꿔",
    assent: "네,|네.|아니요|좋아요",
    resume: "계속",
  },
  thai: {
    lasting: "ต่อจากนี้|จากนี้ไป|ตั้งแต่นี้|ตั้งแต่ตอนนี้",
    rule: "ทุกครั้ง|เสมอ|ห้าม",
    preference: "ฉันชอบ|ผมชอบ|ไม่ชอบ|เกลียด|ฉันแพ้|ผมแพ้",
    self: "ฉัน|ผม",
    reason: "เพราะ|เนื่องจาก|ดังนั้น|แทนที่",
    correction: "ที่จริง|ย้ายบ้าน|เปลี่ยนเป็น",
    assent: "ใช่|ตกลง",
    resume: "ทำต่อ|ต่อเลย",
  },
};

/** English also has cues that depend on the words around them. "It is always slow" and "I don't know" are not rules. */
export const ENGLISH_PATTERNS = {
  order:
    /\b(?:ask|tell|check with) me (?:first|before)\b|\bhands off\b|(?:^\W{0,4}|[,:;] |\b(?:please|and|but|just|also|then|to|you|we|we'll|should|must) )(?:always|never)\b(?! (?:mind|give up|had|here|been|hesitate|know|happy|\w{1,20}ing|\w{2,20}[^e]ed)\b)|(?:^\W{0,4}|[,:;] |\b(?:please|and|but|just|also) )(?:don't|do not|avoid|stop \w{1,20}ing|only (?:ever|use|stop))\b(?! (?:worry|hesitate|know|think|be a|give up|quit|let (?:it|that|anything)|miss))|\b(?:you|we) (?:must|may not|should not|shouldn't|are not allowed)\b(?! (?:be|have)\b)|\bleave .{1,60} to (?:me|us)\b|\b(?:every|each) (?!time)\w{1,20} you\b/,
  preference:
    /\bi(?: would| do|'d|'m| am)? (?:\w{1,20}ly )?(?:prefer|dislike|hate|detest|despise|have (?:a|an|no) (?:\w{1,20} ){0,2}(?:preference|interest|fear|dislike|objection)|avoid|refuse|(?<=i )(?:only|never|always)(?! (?:had|thought|knew|\w{1,20}ed)\b)|exclusively|opposed|against|uncomfortable|not (?:a fan|interested|comfortable)|(?:a )?(?:vegan|vegetarian)|(?:don't|do not|not|can't|cannot|won't|will not) (?:like(?! (?:this|that|it|the)\b)|enjoy|want|eat|drink|stand|wear|use|tolerate))\b/,
  /** The sentence asks for something, now or permanently. */
  wish: /\b(?:want|like|need|expect) you to\b|\b(?:make sure|ensure|be sure|remember (?:to|that)|(?<!\b(?:i|we) )should|must(?! be| have)|important that)\b/,
  /** The sentence limits a rule to the present. */
  once: /\b(?:this time|for now|just now|right now|today|yet|this once)\b/,
  /** Something was done. */
  done: /\b(?:done|sent|made|built|(?!noted|agreed|acknowledged|received)\w{2,20}[^e]ed)\b/,
  /** Something was not done. */
  setback:
    /\b(?:could not|couldn't|cannot|can't|did not|didn't|unable|not possible|not able|denied|refused|still fail\w{0,3})\b/,
  /** The sentence says when something happens. */
  time: /\b(?:yesterday|tomorrow|tonight|recently|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:last|next|this) (?:week|weekend|month|year|night|summer)|years?|months?)\b/,
  /** Together with a `wish`, this makes a rule. */
  universal: /\b(?:all|every|each)\b/,
  /** The assistant says what it is about to look at, which the calls show anyway. */
  narration:
    /^(?:\w{1,12}[,!.] )?(?:(?:now|next|first|then),? )?(?:let me|let's|i'll|i will|i'm going to|i need to|i'm)(?: now| also| just| first| quickly)? (?:check|look|read|see|run|rerun|verif|test|examin|inspect|search|find|start|try|explor|pull|build|view|do|continu|mark)|^if you(?: want|'d like)|^let me know|^i hope/,
};
