"""The prompts of the three benchmarks. They give the official instructions in our own words."""

from sage_bench.datasets.external.acebench.dataset import MARKERS

CALL_LIST = {
    "en": """\
The tools, as JSON:
{tools}

To call tools, reply with one bracketed list of Python-style calls with keyword arguments, and nothing else:
[first_tool(input="value", count=2), second_tool()]""",
    "zh": """\
可用的工具（JSON）：
{tools}

调用工具时，只回复一个方括号列表，其中是使用关键字参数的 Python 式调用，不要写其他内容：
[first_tool(input="value", count=2), second_tool()]""",
}

NOTHING_SAID = "..."

BFCL = """\
Do what the user asks by calling the tools. If no tool fits, or a required input is unknown, say so in \
words. Go on calling for as long as the current request needs it; a reply with no call ends your turn."""

BFCL_MORE_TOOLS = "You now have more tools. Please carry on with what I asked."

WILDTOOL = "Current date: {date}"

FINISH = "finish conversation"

ACE_NORMAL = {
    "en": """\
You are given a conversation in which `system` is you. Make the tool calls that its last request needs. Pass \
only the inputs that the user has mentioned, in the user's own words unless the tool sets a format.""",
    "zh": """\
下面是一段对话，其中 system 是你。请发出最后一个请求所需的工具调用。只传入用户提到过的参数；\
除非工具规定了格式，否则沿用用户的原话。""",
}

ACE_PROFILE = {
    "en": "Fill in what the user leaves unsaid from this profile: {profile}",
    "zh": "用户没有明说的内容，请根据这份用户画像补全：{profile}",
}

_INCOMPLETE, _BAD_VALUE, _IRRELEVANT = MARKERS.values()

ACE_SPECIAL = {
    "en": f"""\
In three cases, call nothing and reply with one line, filling in the capitals:
- A value breaks its input's type or constraints: {_BAD_VALUE} (VALUE) in (INPUT)
- A tool fits, but the user left out required inputs: {_INCOMPLETE} (INPUT, INPUT) of (TOOL)
- No tool can serve the request: This is beyond {_IRRELEVANT}""",
    "zh": f"""\
遇到以下三种情况时不要调用工具，只回复一行英文，并填好其中大写的部分：
- 某个值不符合参数的类型或约束：{_BAD_VALUE} (VALUE) in (INPUT)
- 有合适的工具，但用户漏掉了必填参数：{_INCOMPLETE} (INPUT, INPUT) of (TOOL)
- 没有工具能满足请求：This is beyond {_IRRELEVANT}""",
}

ACE_MULTI_STEP = {
    "en": f"""\
Carry out the user's request with the tools, one call at a time, and read each result before the next call. \
Nobody will answer a question. When all is done, reply: {FINISH}""",
    "zh": f"请用工具完成用户的请求，每次只发一个调用，看过结果再继续。\
没有人会回答你的提问。全部完成后回复：{FINISH}",
}

ACE_REMINDER = {
    "en": f"That was no tool call. Work from what you know, without asking, or reply: {FINISH}",
    "zh": f"这不是工具调用。请根据已知信息继续，不要提问；若已完成，请回复：{FINISH}",
}

ACE_MULTI_TURN = {
    "en": f"""\
Serve the user with the tools. Ask for any detail that you lack. A reply holds either calls or words for the \
user, never both. When all is done, reply: {FINISH}""",
    "zh": f"请用工具为用户办事，缺少信息就向用户询问。一条回复要么是调用，要么是对用户说的话，不能混在一起。\
全部完成后回复：{FINISH}",
}

ACE_POLICY = {
    ("phone", "en"): """\
It is now 2024-06-11 16:00.
- Learn the sender and the recipient before you send or view messages, and log in before viewing.
- If the inbox is full, ask which message to delete.
- After showing a message or a reminder, offer to act on it: to reply, add a reminder or order food.
- A reminder needs a title and content. Its time is now unless the user gives one.
- An order needs the account, the password, the merchant, the product and the quantity. Place one order for \
each merchant. If the balance is short, say so and offer to change the order.""",
    ("phone", "zh"): """\
现在是 2024-06-11 16:00。
- 发送或查看短信前，先问清发件人和收件人；查看前要先登录设备。
- 收件箱已满时，询问用户删除哪一条。
- 展示短信或提醒后，主动询问是否据此回复、添加提醒或点外卖。
- 提醒需要标题和内容；用户没给时间就用当前时间。
- 点外卖需要账号、密码、商家、商品和数量，每个商家单独下一单。余额不足时告知用户，并询问是否修改订单。""",
    ("travel", "en"): """\
It is now 2024-07-15 08:00.
- Get the user's id and password, and the user's consent before any change.
- Search before you book, and ask how the user will pay. A round trip or a connection is two bookings.
- A change of flight keeps the route. Bags can be added but not removed.
- Free bags in economy and in business: regular members 1 and 2, silver 2 and 3, gold 3 and 3. Each further \
bag costs 50 yuan.
- To cancel, get the reservation id and the reason. A cancellation may carry a fee of 20%, refunds may go \
to a card, and a complaint may be met with a voucher.""",
    ("travel", "zh"): """\
现在是 2024-07-15 08:00。
- 先取得用户 ID 和密码；做任何更改前都要得到用户确认。
- 先查询再预订，并询问支付方式。往返或中转要分两次预订。
- 改签不能改变航线。行李只能增加，不能减少。
- 经济舱和商务舱的免费行李数：普通会员 1 和 2，银卡 2 和 3，金卡 3 和 3。超出的每件 50 元。
- 取消需要预订 ID 和原因。取消可能收取 20% 的手续费，退款可退到银行卡，投诉可用代金券补偿。""",
}

ACE_GREETING = {"en": "Hello, what can I do for you?", "zh": "你好，有什么可以帮你？"}

ACE_USER = {
    "en": f"""\
You play a user who talks to an assistant. Your brief:
{{brief}}

Write one line at a time. Reveal only what the current step needs, and invent nothing that the brief lacks. \
{{manner}} Once the brief is met, reply: {FINISH}""",
    "zh": f"""\
你扮演一位与助手对话的用户。你的任务说明：
{{brief}}

每次只写一行。只透露当前步骤需要的信息，任务说明里没有的不要编造。{{manner}}任务完成后回复：{FINISH}""",
}

ACE_USER_MANNER = {
    ("phone", "en"): """\
Give all the details of the current step, bring up what remains when asked, and follow the brief on which \
message to delete.""",
    ("phone", "zh"): "当前步骤的细节要给全；被问到时提出剩下的事；删除哪条短信以任务说明为准。",
    ("travel", "en"): """\
Use your own words, confirm or refuse as the brief says, and mention a round trip at the very start.""",
    ("travel", "zh"): "用自己的话表达；是否确认以任务说明为准；如果是往返行程，一开始就要说明。",
}
