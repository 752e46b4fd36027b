/* An Uno under simavr, in real time, with its serial port on a pseudo-terminal.
 *
 * Prints "port PATH", then "pulse ID MICROSECONDS MILLISECONDS" for each pulse on D2 to D7.
 * Keys on standard input: b boots the chip after a bootloader's silence and noise, and f wires
 * A0 to A5 to servos that follow their pulses, 0 V at 500 us and 5 V at 2500 us.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include <avr_adc.h>
#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>

enum { HZ = 16000000, CHANNELS = 6, FIRST_PIN = 2 };
static const double BOOTLOADER_S = 1.5;

static avr_t *chip;
static int terminal, uart_has_room, servos_follow;
static avr_cycle_count_t rose_at[CHANNELS];

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static avr_irq_t *uart(int line) { return avr_io_getirq(chip, AVR_IOCTL_UART_GETIRQ('0'), line); }

static void set_potentiometer(long channel, double pulse_us) {
    avr_irq_t *input = avr_io_getirq(chip, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + channel);
    avr_raise_irq(input, (pulse_us - 500) * 2.5);
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    char byte = value;
    (void)!write(terminal, &byte, 1);
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *has_room) { uart_has_room = !!has_room; }

static void on_pin(avr_irq_t *irq, uint32_t level, void *which) {
    long channel = (long)which;
    if (level & 1) {
        if (!rose_at[channel]) rose_at[channel] = chip->cycle;
    } else if (rose_at[channel]) {
        double width_us = (chip->cycle - rose_at[channel]) * 1e6 / HZ;
        printf("pulse %ld %.1f %.2f\n", channel + 1, width_us, rose_at[channel] * 1e3 / HZ);
        rose_at[channel] = 0;
        if (servos_follow) set_potentiometer(channel, width_us);
    }
}

static void boot(elf_firmware_t *firmware) {
    char ignored[256];
    for (double until_s = now_s() + BOOTLOADER_S; now_s() < until_s; usleep(1000))
        (void)!read(terminal, ignored, sizeof ignored);
    (void)!write(terminal, "\x14\x10\xA5\x5A\x01\xFF", 6);

    if (chip) avr_terminate(chip);
    chip = avr_make_mcu_by_name("atmega328p");
    avr_init(chip);
    avr_load_firmware(chip, firmware);
    chip->frequency = HZ;
    chip->vcc = chip->avcc = chip->aref = 5000;
    uint32_t no_flags = 0;
    avr_ioctl(chip, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XON), on_flow, chip);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), on_flow, NULL);
    uart_has_room = 1;
    for (long channel = 0; channel < CHANNELS; channel++) {
        avr_irq_t *pin = avr_io_getirq(chip, AVR_IOCTL_IOPORT_GETIRQ('D'), FIRST_PIN + channel);
        avr_irq_register_notify(pin, on_pin, (void *)channel);
        set_potentiometer(channel, 1550);
        rose_at[channel] = 0;
    }
    puts("booted");
}

int main(int count, char **arguments) {
    static elf_firmware_t firmware;
    struct termios raw = {0};
    int port;
    cfmakeraw(&raw);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (count != 2 || elf_read_firmware(arguments[1], &firmware)) return 1;
    if (openpty(&terminal, &port, NULL, &raw, NULL)) return 1;
    fcntl(terminal, F_SETFL, O_NONBLOCK);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    printf("port %s\n", ttyname(port));

    for (double due_s = now_s();; due_s += 0.001) {
        char key = 0;
        unsigned char byte;
        if (read(STDIN_FILENO, &key, 1) == 0) return 0;
        if (key == 'f') servos_follow = 1;
        if (key == 'b') boot(&firmware), due_s = now_s();
        if (chip) {
            for (avr_cycle_count_t until = chip->cycle + HZ / 1000; chip->cycle < until;)
                if (avr_run(chip) >= cpu_Done) return 2;
            while (uart_has_room && read(terminal, &byte, 1) == 1)
                avr_raise_irq(uart(UART_IRQ_INPUT), byte);
        }
        double early_s = due_s - now_s();
        if (early_s > 0) usleep(early_s * 1e6);
    }
}
