"""Tags, spans, trees and links, carried from one text to another."""
