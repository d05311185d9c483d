"""Small files in other programs' shapes, model-written."""


def _node(name, parent, role, text, minute, **more):
    content = {"content_type": more.pop("content_type", "text"), "parts": [text]}
    message = {"id": name, "author": {"role": role, "name": None}, "content": content, **more}
    return name, {
        "id": name,
        "parent": parent,
        "message": {**message, "create_time": 1710513000 + 60 * minute},
    }


def _turn(name, parent, sender, text, minute):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    times = {"created_at": f"2024-03-15T14:3{minute}:00.000000Z"}
    return {
        "uuid": name,
        "parent_message_uuid": parent,
        "sender": sender,
        "text": text,
        "content": blocks,
        **times,
    }


CHATGPT = [
    {
        "title": "Moving",
        "conversation_id": "chat-1",
        "create_time": 1710513000.5,
        "current_node": "a2",
        "mapping": dict(
            [
                ("root", {"id": "root", "parent": None, "message": None}),
                _node(
                    "s",
                    "root",
                    "user",
                    "Be brief.",
                    0,
                    metadata={"is_visually_hidden_from_conversation": True},
                ),
                _node("u2", "s", "user", "I live in Nantes.", 2),
                _node("t", "u2", "assistant", "search(Nantes)", 2, recipient="web"),
                _node("r", "t", "assistant", "Thinking it over.", 2, content_type="thoughts"),
                _node("a2", "r", "assistant", "Nantes is on the Loire.", 3),
                _node("u1", "s", "user", "I live in Lyon.", 0),
                _node("a1", "u1", "assistant", "Lyon is on the Rhône.", 1),
            ]
        ),
    }
]
CLAUDE = [
    {"uuid": "empty", "name": "", "chat_messages": []},
    {
        "uuid": "chat-2",
        "name": "Moving",
        "created_at": "2024-03-15T14:30:00Z",
        "chat_messages": [
            _turn("u1", "root", "human", "I live in Lyon.", 0),
            _turn("a1", "u1", "assistant", "Lyon is on the Rhône.", 1),
            _turn("u2", "root", "human", "I live in Nantes.", 2),
            _turn("a2", "u2", "assistant", "Nantes is on the Loire.", 3),
        ],
    },
]
SESSIONS = {
    "sample_id": "a",
    "qa": [{"question": "What did Ines make?"}],
    "conversation": {
        "speaker_a": "Ines",
        "speaker_b": "Tom",
        "session_10_date_time": "9:00 am on 2 May, 2024",
        "session_10": [
            {
                "speaker": "Ines",
                "dia_id": "D10:1",
                "text": "I finished my first bowl.",
                "blip_caption": "a blue bowl",
            }
        ],
        "session_2_date_time": "2:30 pm on 15 March, 2024",
        "session_2": [
            {"speaker": "Ines", "dia_id": "D2:1", "text": "I started a pottery class yesterday."},
            {"speaker": "Tom", "dia_id": "D2:2", "text": "I am training for the Oslo marathon."},
        ],
    },
}
MEM0 = {
    "results": [
        {
            "id": "1",
            "memory": "Is allergic to peanuts",
            "user_id": "ann",
            "created_at": "2024-03-15T07:30:00-07:00",
        },
        {
            "id": "2",
            "memory": "Is allergic to peanuts.",
            "user_id": "ann",
            "created_at": "2024-04-01T10:00:00Z",
        },
        {"id": "3", "memory": "Plays the cello", "user_id": "bob", "created_at": None, "updated_at": None},
    ]
}
CLAUDE_MEMORY = {
    "account_uuid": "acc-1",
    "conversations_memory": "**Work context**\n\nInes is a potter.\n\n**Personal context**\nInes has a cat.",
    "project_memories": {"p-1": "- The kiln is electric."},
    "memory_files": [
        {"path": "/profile.md", "content": "---\nname: profile\n---\n- [stated] Prefers metric units"},
        {
            "path": "/people/dana-ruiz.md",
            "content": "- Allergic to bees",
            "updated_at": "2026-01-02T03:04:05Z",
        },
    ],
}
