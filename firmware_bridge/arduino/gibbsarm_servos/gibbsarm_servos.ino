// gibbsarm's sketch for hobby PWM servos on an Arduino Uno or Nano (ATmega328P, 16 MHz).
//
// Servos 1 to 6 take their signal from pins D2 to D7. Optional potentiometers go to A0 to A5.
// Give the servos their own supply, and join its ground to the board's.
//
// No pulse leaves a pin until the host has configured and armed it. Pulses stay within limits,
// change no faster than the slew limit, and freeze if goals stop coming.

#include <Arduino.h>
#include <util/atomic.h>
#include <util/crc16.h>

const uint8_t VERSION = 1;
const uint8_t CHANNELS = 6;
const uint8_t FIRST_PIN = 2;  // of port D
const uint8_t PINS = ((1 << CHANNELS) - 1) << FIRST_PIN;

// No host can ask for more than these.
const uint16_t SHORTEST_US = 500;
const uint16_t LONGEST_US = 2500;
const uint8_t MOST_SLEW_US = 40;  // from one pulse to the next

// The channels take turns, so that each pulses 50 times a second. Time is counted in these slots.
const uint16_t SLOT_US = 20000 / CHANNELS;
const uint8_t WATCHDOG_SLOTS = 500000 / SLOT_US;
const uint8_t FRAME_GAP_SLOTS = 4;
const uint8_t TIMER_COUNTS_PER_US = 2;

// A frame is A5 5A, then these, then the data, then a CRC of everything after the 5A.
enum Field : uint8_t { VERSION_AT = 2, NUMBER_AT, COMMAND_AT, LENGTH_AT, DATA_AT };
enum Command : uint8_t { HELLO = 1, STATUS, CONFIGURE, ARM, GOALS, DISARM };
const uint8_t REPLY = 0x80;
const uint8_t MOST_DATA = 4 * CHANNELS + 2;

struct Channel {
  uint16_t pulse_us;  // 0 until armed
  uint16_t goal_us;
  uint16_t least_us, most_us;
  uint8_t slew_us;  // 0 until configured
};

volatile Channel channels[CHANNELS];
volatile uint8_t slots_since_goals = WATCHDOG_SLOTS;
volatile uint8_t slots_since_byte;
uint16_t analog[CHANNELS];
uint8_t frame[DATA_AT + MOST_DATA + 2];
uint8_t received_count;
uint8_t bad_frames;
int16_t last_number = -1;

// ---- Pulses ----

void slew(volatile Channel &channel) {
  if (slots_since_goals >= WATCHDOG_SLOTS) channel.goal_us = channel.pulse_us;
  int16_t most_us = channel.slew_us;
  int16_t gap_us = channel.goal_us - channel.pulse_us;
  channel.pulse_us += constrain(gap_us, -most_us, most_us);
}

// Fires at the start of each slot, and at the end of its pulse.
ISR(TIMER1_COMPA_vect) {
  static uint8_t turn, next_levels;
  static uint16_t width_us;
  // First, so that both edges of a pulse are equally late.
  PORTD = (PORTD & ~PINS) | next_levels;
  if (next_levels) {
    OCR1A = width_us * TIMER_COUNTS_PER_US - 1;
    next_levels = 0;
    return;
  }
  OCR1A = (SLOT_US - width_us) * TIMER_COUNTS_PER_US - 1;
  if (slots_since_goals < WATCHDOG_SLOTS) slots_since_goals++;
  if (slots_since_byte < FRAME_GAP_SLOTS) slots_since_byte++;
  if (++turn == CHANNELS) turn = 0;
  width_us = channels[turn].pulse_us;
  if (width_us) {
    next_levels = 1 << (FIRST_PIN + turn);
    slew(channels[turn]);
  }
}

// ---- Commands ----

uint16_t word_at(const uint8_t *bytes) { return bytes[0] | bytes[1] << 8; }

void put_word(uint8_t *bytes, uint16_t value) {
  bytes[0] = lowByte(value);
  bytes[1] = highByte(value);
}

uint16_t frame_crc() {
  uint16_t crc = 0xFFFF;
  for (uint8_t at = VERSION_AT; at < DATA_AT + frame[LENGTH_AT]; at++) {
    crc = _crc_xmodem_update(crc, frame[at]);
  }
  return crc;
}

// Sends `frame` back, with its number and whatever is now in its data.
void reply(uint8_t length) {
  frame[VERSION_AT] = VERSION;
  frame[COMMAND_AT] |= REPLY;
  frame[LENGTH_AT] = length;
  put_word(frame + DATA_AT + length, frame_crc());
  Serial.write(frame, DATA_AT + length + 2);
}

bool is_channel(uint8_t id) { return id >= 1 && id <= CHANNELS; }

void report_status(uint8_t *data) {
  for (uint8_t index = 0; index < CHANNELS; index++, data += 4) {
    ATOMIC_BLOCK(ATOMIC_FORCEON) put_word(data, channels[index].pulse_us);
    put_word(data + 2, analog[index]);
  }
  data[0] = slots_since_goals >= WATCHDOG_SLOTS;
  data[1] = bad_frames;
  reply(MOST_DATA);
}

void configure(uint8_t *data) {
  volatile Channel &channel = channels[data[0] - 1];
  uint16_t least_us = constrain(word_at(data + 1), SHORTEST_US, LONGEST_US);
  uint16_t most_us = constrain(word_at(data + 3), least_us, LONGEST_US);
  data[5] = constrain(data[5], 1, MOST_SLEW_US);
  ATOMIC_BLOCK(ATOMIC_FORCEON) {
    channel.least_us = least_us;
    channel.most_us = most_us;
    channel.slew_us = data[5];
  }
  put_word(data + 1, least_us);
  put_word(data + 3, most_us);
  reply(6);
}

void set_goals(const uint8_t *data, uint8_t length, bool arming) {
  slots_since_goals = 0;
  for (; length >= 3; data += 3, length -= 3) {
    if (!is_channel(data[0])) continue;
    volatile Channel &channel = channels[data[0] - 1];
    if (!channel.slew_us) continue;
    uint16_t goal_us = constrain(word_at(data + 1), channel.least_us, channel.most_us);
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
      channel.goal_us = goal_us;
      if (arming && !channel.pulse_us) channel.pulse_us = goal_us;
    }
  }
}

void disarm(const uint8_t *ids, uint8_t count) {
  for (; count; ids++, count--) {
    if (is_channel(*ids)) ATOMIC_BLOCK(ATOMIC_FORCEON) channels[*ids - 1].pulse_us = 0;
  }
}

void obey() {
  uint8_t *data = frame + DATA_AT;
  uint8_t command = frame[COMMAND_AT], length = frame[LENGTH_AT];
  bool is_repeat = frame[NUMBER_AT] == last_number;
  last_number = frame[NUMBER_AT];
  if (command == HELLO) {  // answered in any version, so that the host can name a mismatch
    data[0] = VERSION;
    data[1] = CHANNELS;
    reply(2);
  } else if (frame[VERSION_AT] != VERSION || is_repeat) {
    bad_frames++;
  } else if (command == STATUS) {
    report_status(data);
  } else if (command == CONFIGURE && length == 6 && is_channel(data[0])) {
    configure(data);
  } else if (command == ARM || command == GOALS) {
    set_goals(data, length, command == ARM);
  } else if (command == DISARM) {
    disarm(data, length);
  }
}

void receive(uint8_t byte) {
  if (slots_since_byte >= FRAME_GAP_SLOTS) received_count = 0;  // the rest never came
  slots_since_byte = 0;
  if (received_count == 1 && byte != 0x5A) received_count = 0;
  if (received_count == 0 && byte != 0xA5) return;
  frame[received_count++] = byte;
  if (received_count <= LENGTH_AT) return;
  uint8_t length = frame[LENGTH_AT];
  if (length <= MOST_DATA && received_count < DATA_AT + length + 2) return;
  received_count = 0;
  if (length <= MOST_DATA && word_at(frame + DATA_AT + length) == frame_crc()) {
    obey();
  } else {
    bad_frames++;
  }
}

void setup() {
  DDRD |= PINS;
  Serial.begin(115200);
  TIMSK0 = 0;  // millis() is not needed, and its interrupt would add jitter to the pulses
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11);  // restart at OCR1A, counting half microseconds
  OCR1A = SLOT_US * TIMER_COUNTS_PER_US - 1;
  TCNT1 = 0;
  TIMSK1 = _BV(OCIE1A);
}

void loop() {
  static uint8_t next;
  while (Serial.available()) receive(Serial.read());
  analog[next] = analogRead(A0 + next);
  next = (next + 1) % CHANNELS;
}
