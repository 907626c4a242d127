"""The parts of Telegram's updates that Holon reads."""

from msgspec import Struct, field

# A GIF is also a document, and a venue is also a location, so the more exact kind comes first.
UNREADABLE = {
    "animation": "an animation",
    "audio": "an audio file",
    "checklist": "a checklist",
    "contact": "a contact",
    "dice": "a throw of dice",
    "game": "a game",
    "invoice": "an invoice",
    "live_photo": "a live photo",
    "venue": "a venue",
    "location": "a location",
    "paid_media": "paid media",
    "poll": "a poll",
    "sticker": "a sticker",
    "story": "a story",
    "video": "a video",
    "video_note": "a video message",
    "voice": "a voice message",
}


class User(Struct):
    id: int
    is_bot: bool = False
    username: str = ""


class Chat(Struct):
    id: int
    type: str


class Attachment(Struct):
    file_id: str
    file_name: str = ""
    file_path: str = ""
    file_size: int = 0
    width: int = 0
    height: int = 0


class Entity(Struct):
    url: str = ""  # of a link that shows other words


class Quote(Struct):
    text: str = ""


class Message(Struct):
    message_id: int
    date: int
    chat: Chat
    sender: User | None = field(name="from", default=None)
    text: str = ""
    caption: str = ""
    entities: list[Entity] = []
    caption_entities: list[Entity] = []
    photo: list[Attachment] = []
    document: Attachment | None = None
    reply_to_message: "Message | None" = None
    quote: Quote | None = None  # of the message that is replied to, which may be in another chat
    message_thread_id: int = 0
    is_topic_message: bool = False
    forum_topic_created: object = None
    forward_origin: object = None
    via_bot: object = None
    animation: object = None
    audio: object = None
    checklist: object = None
    contact: object = None
    dice: object = None
    game: object = None
    invoice: object = None
    live_photo: object = None
    location: object = None
    paid_media: object = None
    poll: object = None
    sticker: object = None
    story: object = None
    venue: object = None
    video: object = None
    video_note: object = None
    voice: object = None

    @property
    def words(self) -> str:
        links = [entity.url for entity in self.entities + self.caption_entities if entity.url]
        return "\n".join([self.text or self.caption, *links])

    @property
    def unreadable_kind(self) -> str:
        return next((name for key, name in UNREADABLE.items() if getattr(self, key) is not None), "")

    @property
    def has_content(self) -> bool:
        """False for news of the chat itself, such as a new member or a pin."""
        return bool(self.words or self.photo or self.document or self.unreadable_kind)

    @property
    def is_borrowed(self) -> bool:
        """Whether somebody other than the sender may have written it."""
        return self.forward_origin is not None or self.via_bot is not None

    @property
    def parent(self) -> "Message | None":
        """In a topic, a message that replies to nothing is given as a reply to the topic's creation."""
        parent = self.reply_to_message
        return parent if parent and parent.forum_topic_created is None else None

    @property
    def place(self) -> str:
        """As `to` would spell it. Replies in an ordinary group have a thread id too, which cannot be written to."""
        return f"{self.chat.id}/{self.message_thread_id}" if self.is_topic_message else str(self.chat.id)

    @property
    def thread(self) -> str:
        return f"{self.place}:{self.message_id}"


class Press(Struct):
    id: str
    sender: User = field(name="from")
    data: str = ""
    message: Message | None = None


class Update(Struct):
    message: Message | None = None
    callback_query: Press | None = None
