"""Closed word lists of English, which no stemmer supplies."""

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are arent as at be because been before being both but by can
    cant could did didnt do does doesnt doing dont during each for from had has have having he her here hers
    herself him himself his how i if im in into is isnt it its itself ive just many me might more most much my
    myself no nor not of on once only or other our ours please same shall she should so some such than
    that the their theirs them themselves then there these they this those through to too until us very was
    wasnt we were what when where whether which while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905
)

_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven
    eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
    forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
    grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held index:indices keep:kept know:knew,known
    lead:led learn:learnt lend:lent lose:lost make:made man:men matrix:matrices mean:meant meet:met
    mouse:mice overwrite:overwrote,overwritten pay:paid rebuild:rebuilt rewrite:rewrote,rewritten
    ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot show:shown
    sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen
    swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown tooth:teeth
    understand:understood wake:woke wear:wore,worn win:won woman:women write:wrote,written
"""

BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
