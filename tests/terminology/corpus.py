"""Small corpora with right links. Each line gives the linked phrases of a pair, in the source's order."""

import syntalign

GERMAN = """
Show=Zeige the=den current=aktuellen branch=Branch
Rename=Umbenennen of=des current=aktuellen branch=Branches
Stay=Bleibe on=auf the=dem current=aktuellen branch=Branch
Read=Lies the=die command+line=Befehlszeile
Parse=Prüfe the=die command+line=Befehlszeile
Two=Zwei command+lines=Befehlszeilen
Edit=Ändere the=die command+line=Befehlszeile
Clear=Leere the=die command+line=Kommandozeile
On=Auf the=der command+line=Kommandozeile
From=Aus the=der command+line=Kommandozeile
I=Ich would=würde open=öffnen the=die file=Datei
We=Wir would=würden close=schließen the=die files=Dateien
He=Er would=würde copy=kopieren all=alle files=Dateien
The=Die line=Zeile is=ist long=lang
A=Eine line=Zeile
In=In the=den submodules=Submodulen
Two=Zwei submodules=Submodule
"""
RUSSIAN = """
Options=Параметры of+the= command=командной line=строки
Error=Ошибка in=в the= command=командной line=строке
Read=Прочитать the= command=командную line=строку
Open=Открыть the= database=базу+данных
Error=Ошибка in=в the= database=базе+данных
Name=Имя of+the= database=базы+данных
Set=Задать the= environment=окружения variable=переменную
The= environment=окружения variable=переменная
"""


def linked(lines, languages=None):
    """The corpus, and its links. The Russian genitive is put after its noun."""
    sources, targets, links = [], [], []
    for line in lines.strip().splitlines():
        source, target, own = [], [], []
        for phrase in line.split():
            first, second = (list(filter(None, side.split("+"))) for side in phrase.split("="))
            own += [(len(source) + i, len(target) + j) for i in range(len(first)) for j in range(len(second))]
            source, target = source + first, target + second
        if "окружения" in target:
            target[-2:], own[-2:] = target[:-3:-1], [(own[-2][0], own[-1][1]), (own[-1][0], own[-2][1])]
        sources.append(source), targets.append(target), links.append(own)
    return syntalign.read(sources, targets, languages=languages, keep_text=True), links
