// SPDX-License-Identifier: GPL-2.0-only
// /dev/hsmp, the mailbox of an EPYC's power controller. Unlike the real one, it refuses even root to open it
// for writing, so that a program which does is caught. Its dials:
//
//     hsmp:sockets
//     hsmp:MESSAGE          how many words the message takes and gives
//     hsmp:MESSAGE:SOCKET   the reply
#include "lab.h"

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/uaccess.h>

struct message {
    u32 id;
    u16 words_in, words_out;
    u32 words[8];
    u16 socket;
};

static int hsmp_open(struct inode *inode, struct file *file)
{
    return file->f_mode & FMODE_WRITE ? -EPERM : 0;
}

static long hsmp_ask(struct file *file, unsigned command, unsigned long address)
{
    struct message message;
    if (command != _IOWR(0xf8, 0, struct message))
        return -ENOTTY;
    if (copy_from_user(&message, (void __user *)address, sizeof message))
        return -EFAULT;
    const struct dial *shape = dial_find("hsmp:%u", message.id);
    if (!shape)
        return -ENOMSG;
    if (message.words_in != shape->first || message.words_out != shape->second)
        return -EINVAL;
    if (message.socket >= dial_read("hsmp:sockets"))
        return -ENODEV;
    const struct dial *reply = dial_find("hsmp:%u:%u", message.id, message.socket);
    if (!reply)
        return -ETIMEDOUT;
    message.words[0] = reply->first;
    message.words[1] = reply->second;
    return copy_to_user((void __user *)address, &message, sizeof message) ? -EFAULT : 0;
}

static int plug(struct lab_device *device)
{
    static const struct file_operations operations = { .open = hsmp_open, .unlocked_ioctl = hsmp_ask };
    struct miscdevice *mailbox = device->own = lab_alloc(sizeof *mailbox);
    *mailbox =
        (struct miscdevice){ .minor = MISC_DYNAMIC_MINOR, .name = "hsmp", .fops = &operations, .mode = 0644 };
    return misc_register(mailbox);
}

static void unplug(struct lab_device *device)
{
    misc_deregister(device->own);
}

const struct lab_kind hsmp_kind = { "hsmp", plug, unplug };
