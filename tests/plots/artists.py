"""Finds what a picture drew."""


def drawn(figure, name):
    return figure.findobj(lambda artist: artist.get_gid() == name)


def labels_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
